// A struct is stored from a call, and passed by value to another.
// Says: the shared variable bodies
#include "common.cuh"

__device__ float mass_of(float4 body) { return body.w; }

__global__ void weigh(float* out) {
  __shared__ float4 bodies[64];
  bodies[threadIdx.x] = make_float4(0, 0, 0, threadIdx.x);  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  float total = 0;
  for (int i = 0; i < 64; ++i) total += mass_of(bodies[i]);  // RACE
  out[threadIdx.x] = total;
}

int main() {
  float* out = unset<float>(64);
  weigh<<<1, 64>>>(out);
  return expect_sum(out, 64, 64 * 2016);
}
