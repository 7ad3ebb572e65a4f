// A stream waits for a word in pinned memory, which the host sets once it has filled a buffer.
#include <cuda.h>

#include <cstdio>

int main() {
  int *pinned, *device, result = 0;
  cudaMallocHost(&pinned, 8192);
  cudaMalloc(&device, sizeof(int));
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  decltype(&cuStreamWaitValue32) wait_for_value;
  cudaGetDriverEntryPointByVersion("cuStreamWaitValue32", reinterpret_cast<void**>(&wait_for_value),
                                   12000, cudaEnableDefault);
  pinned[0] = 0;

  wait_for_value(stream, reinterpret_cast<CUdeviceptr>(pinned), 1, CU_STREAM_WAIT_VALUE_EQ);
  cudaMemcpyAsync(device, pinned + 1024, sizeof(int), cudaMemcpyHostToDevice, stream);
  pinned[1024] = 42;
  __atomic_store_n(pinned, 1, __ATOMIC_RELEASE);

  cudaMemcpy(&result, device, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result == 42 ? "ok" : "bad");
}
