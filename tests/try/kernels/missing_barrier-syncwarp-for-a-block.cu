// A warp's barrier stands where the block's is needed.
// Says: the shared variable of_warp
#include "common.cuh"

__global__ void sum(const int* in, int* out) {
  __shared__ int of_warp[4];
  const auto block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const int value = cg::reduce(warp, in[threadIdx.x], cg::plus<int>());
  if (warp.thread_rank() == 0) of_warp[warp.meta_group_rank()] = value;  // RACE
#ifdef FIXED
  block.sync();
#else
  warp.sync();
#endif
  if (threadIdx.x == 0) *out = of_warp[0] + of_warp[1] + of_warp[2] + of_warp[3];  // RACE
}

int main() {
  int* out = unset(1);
  sum<<<1, 128>>>(series(128), out);
  return expect_sum(out, 1, 8256);
}
