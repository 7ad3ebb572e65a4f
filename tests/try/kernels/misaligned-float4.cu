// A float4 is read at an offset that is no multiple of 16 bytes.
// Says: multiple of 16
#include "common.cuh"

__global__ void sum(const float* in, float* out) {
  __shared__ float staged[4];
  const float4 four = *reinterpret_cast<const float4*>(in);  // FAULT
  *reinterpret_cast<float4*>(staged) = four;
  *out = staged[0] + staged[1] + staged[2] + staged[3];
}

int main() {
  float *in = series<float>(8), *out = unset<float>(1);
#ifdef FIXED
  sum<<<1, 1>>>(in + 4, out);
#else
  sum<<<1, 1>>>(in + 1, out);
#endif
  return expect_sum(out, 1, 26);
}
