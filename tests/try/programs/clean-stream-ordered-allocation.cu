// One stream allocates and frees, another uses the memory, and events order it. The pool may reuse.
#include <cstdio>

__global__ void fill(int* data, int value) { data[threadIdx.x] = value; }
__global__ void sum(const int* data, int* total) { atomicAdd(total, data[threadIdx.x]); }

int main() {
  int *total, result = 0;
  cudaStream_t owner, user;
  cudaEvent_t filled, used;
  cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking);
  cudaEventCreate(&filled);
  cudaEventCreate(&used);
  cudaMallocAsync(&total, sizeof result, user);
  cudaMemsetAsync(total, 0, sizeof result, user);
  for (int round = 1; round <= 4; ++round) {
    int* scratch;
    cudaMallocAsync(&scratch, 64 * sizeof(int), owner);
    fill<<<1, 64, 0, owner>>>(scratch, round);
    cudaEventRecord(filled, owner);
    cudaStreamWaitEvent(user, filled);
    sum<<<1, 64, 0, user>>>(scratch, total);
    cudaEventRecord(used, user);
    cudaStreamWaitEvent(owner, used);
    cudaFreeAsync(scratch, owner);
  }
  cudaMemcpyAsync(&result, total, sizeof result, cudaMemcpyDeviceToHost, user);
  cudaFreeAsync(total, user);
  cudaStreamSynchronize(user);
  bool ok = result == 640;
  cudaStreamSynchronize(owner);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
