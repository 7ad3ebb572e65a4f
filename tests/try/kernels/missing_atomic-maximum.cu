// A maximum of doubles. The right one is the usual loop, which starts with a plain read.
// Says: bytes of device memory
#include "common.cuh"

__global__ void maximum(const double* in, double* out) {
  const double value = in[blockIdx.x * blockDim.x + threadIdx.x];
#ifdef FIXED
  auto* bits = reinterpret_cast<unsigned long long*>(out);
  unsigned long long old = *bits;
  while (value > __longlong_as_double(old)) {
    const unsigned long long assumed = old;
    old = atomicCAS(bits, assumed, __double_as_longlong(value));
    if (old == assumed) break;
  }
#else
  if (value > *out) *out = value;  // RACE
#endif
}

int main() {
  double* out = zeros<double>(1);
  maximum<<<4, 64>>>(series<double>(256), out);
  return expect_sum(out, 1, 256);
}
