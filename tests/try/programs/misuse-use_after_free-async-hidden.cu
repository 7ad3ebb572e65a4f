// cudaFreeAsync does not wait for a kernel in another stream. A sleep lets the kernel end first.
#include <unistd.h>

#include <cstdio>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  int* scratch;
  cudaStream_t owner, user;
  cudaStreamCreate(&owner);
  cudaStreamCreate(&user);
  cudaMallocAsync(&scratch, 64 * sizeof(int), owner);
  cudaStreamSynchronize(owner);
  count<<<1, 64, 0, user>>>(scratch);  // FAULT
  usleep(100000);
  cudaFreeAsync(scratch, owner);  // FAULT
  cudaError_t status = cudaDeviceSynchronize();
  std::puts(status == cudaSuccess ? "ok" : "bad");
}
