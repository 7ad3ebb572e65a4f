// Half a warp syncs, and reads what the other half wrote.
// Says: the shared variable values
#include "common.cuh"

__global__ void exchange(int* out) {
  __shared__ int values[64];
  const auto half = cg::tiled_partition<16>(cg::this_thread_block());
  values[threadIdx.x] = threadIdx.x;  // RACE
  half.sync();
#ifdef FIXED
  out[threadIdx.x] = values[threadIdx.x ^ 8];
#else
  out[threadIdx.x] = values[threadIdx.x ^ 16];  // RACE
#endif
}

int main() {
  int* out = unset(64);
  exchange<<<1, 64>>>(out);
  return expect_sum(out, 64, 2016);
}
