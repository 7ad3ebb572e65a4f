// A copy of a box reaches one column into what a kernel in another stream updates.
#include <cstdio>

constexpr int kSide = 16;

__global__ void update(float* grid) {
  grid[(blockIdx.y * kSide + blockIdx.x) * kSide + 2 + threadIdx.x] = 1;
}

int main() {
  float *grid, *halo;
  cudaMalloc(&grid, kSide * kSide * kSide * sizeof(float));
  cudaMalloc(&halo, kSide * kSide * kSide * sizeof(float));
  cudaStream_t compute, exchange;
  cudaStreamCreate(&compute);
  cudaStreamCreate(&exchange);
  cudaMemcpy3DParms box{};
  box.srcPtr = {grid, kSide * sizeof(float), kSide, kSide};
  box.dstPtr = {halo, kSide * sizeof(float), kSide, kSide};
  box.kind = cudaMemcpyDeviceToDevice;
#ifdef FIXED
  box.extent = {2 * sizeof(float), kSide, kSide};
#else
  box.extent = {3 * sizeof(float), kSide, kSide};
#endif

  update<<<dim3(kSide, kSide), kSide - 2, 0, compute>>>(grid);  // RACE
  cudaMemcpy3DAsync(&box, exchange);                            // RACE

  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "ok" : "bad");
}
