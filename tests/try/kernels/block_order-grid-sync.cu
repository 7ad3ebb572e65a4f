// A block's barrier stands where the grid's is needed.
// Says: bytes of device memory
#include "common.cuh"

__global__ void rotate(int* data) {
  const cg::grid_group grid = cg::this_grid();
  const int i = grid.thread_rank(), n = grid.size();
  for (int step = 0; step < 3; ++step) {
    const int next = data[(i + 64) % n];  // RACE
#ifdef FIXED
    grid.sync();
#else
    __syncthreads();
#endif
    data[i] = next;  // RACE
    grid.sync();
  }
}

int main() {
  int* data = series(256);
  void* arguments[] = {&data};
  cudaLaunchCooperativeKernel((void*)rotate, 4, 64, arguments);
  return expect_sum(data, 1, 193);
}
