// Can this nvcc, with this compiler and driver, run a kernel here? It exits 77 if not.
// It also names each further call that fails, which shows what a sandbox takes away.
#include <cstdio>

#define TRY(call) \
  if ((call) != cudaSuccess) std::printf("%s fails\n", #call)

__global__ void nothing() {}

void CUDART_CB on_the_host(void*) {}

void try_what_answers_use() {
  alignas(4096) static char page[4096];
  void *pinned = nullptr, *pooled = nullptr;
  cudaEvent_t event = nullptr;
  TRY(cudaMallocHost(&pinned, sizeof page));
  TRY(cudaHostRegister(page, sizeof page, cudaHostRegisterDefault));
  TRY(cudaMallocAsync(&pooled, sizeof page, nullptr));
  TRY(cudaLaunchHostFunc(nullptr, on_the_host, nullptr));
  TRY(cudaEventCreateWithFlags(&event, cudaEventBlockingSync));
  TRY(cudaEventRecord(event));
  TRY(cudaEventSynchronize(event));
}

int main() {
  nothing<<<1, 1>>>();
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error == cudaSuccess) {
    try_what_answers_use();
    return 0;
  }
  std::puts(error == cudaErrorInsufficientDriver ? "there is no driver, or it is older than nvcc"
                                                 : cudaGetErrorString(error));
  return 77;
}
