// Stream-ordered memory does not keep what an earlier allocation held.
// Says: stream-ordered
#include "common.cuh"

__global__ void count(int* n) {
  const cg::coalesced_group active = cg::coalesced_threads();
  if (active.thread_rank() == 0) atomicAdd(n, active.size());  // FAULT
}

int main() {
  int* n;
  cudaMallocAsync(&n, sizeof(int), 0);
  cudaMemsetAsync(n, 0, sizeof(int));
  cudaFreeAsync(n, 0);
  cudaMallocAsync(&n, sizeof(int), 0);
#ifdef FIXED
  cudaMemsetAsync(n, 0, sizeof(int));
#endif
  count<<<2, 50>>>(n);
  return expect_sum(n, 1, 100);
}
