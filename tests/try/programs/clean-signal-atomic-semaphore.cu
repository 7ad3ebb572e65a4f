// A host function signals through an atomic flag, and a stream callback through a semaphore.
#include <semaphore.h>

#include <atomic>
#include <cstdio>
#include <thread>

static std::atomic<bool> arrived{false};
static sem_t semaphore;

__global__ void put(int* out, int value) { *out = value; }

void CUDART_CB raise_flag(void*) { arrived.store(true, std::memory_order_release); }
void CUDART_CB post(cudaStream_t, cudaError_t, void* data) { sem_post(static_cast<sem_t*>(data)); }

int main() {
  int *device, *host;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, sizeof(int));
  cudaMallocHost(&host, sizeof(int));
  sem_init(&semaphore, 0, 0);

  put<<<1, 1, 0, stream>>>(device, 1);
  cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(stream, raise_flag, nullptr);
  while (!arrived.load(std::memory_order_acquire)) std::this_thread::yield();
  bool ok = *host == 1;

  put<<<1, 1, 0, stream>>>(device, 2);
  cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaStreamAddCallback(stream, post, &semaphore, 0);
  while (sem_wait(&semaphore) != 0) {
  }
  ok &= *host == 2;

  cudaStreamSynchronize(stream);
  sem_destroy(&semaphore);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
