// Memory from cudaMallocAsync is used in another stream, which never waited for the allocation.
#include <unistd.h>

#include <cstdio>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  int *device, result[64];
  cudaStream_t owner, user;
  cudaEvent_t allocated;
  cudaStreamCreate(&owner);
  cudaStreamCreate(&user);
  cudaEventCreate(&allocated);
  cudaMallocAsync(&device, sizeof result, owner);  // RACE
#ifdef FIXED
  cudaEventRecord(allocated, owner);
  cudaStreamWaitEvent(user, allocated);
#else
  usleep(50000);
#endif
  count<<<1, 64, 0, user>>>(device);  // RACE
  cudaDeviceSynchronize();
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  cudaFreeAsync(device, owner);
  cudaStreamSynchronize(owner);
  bool ok = true;
  for (int i = 0; i < 64; ++i) ok &= result[i] == i;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
