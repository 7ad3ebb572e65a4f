// A batch of uploads is still queued when the host refills the source of one of them.
#include <cstdio>

int main() {
  int *pinned, *device;
  cudaMallocHost(&pinned, 512);
  cudaMalloc(&device, 512);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  void* to[] = {device, device + 64};
  const void* from[] = {pinned, pinned + 64};
  size_t sizes[] = {256, 256}, first = 0;
  cudaMemcpyAttributes order{};
  order.srcAccessOrder = cudaMemcpySrcAccessOrderStream;

  cudaMemcpyBatchAsync(to, from, sizes, 2, &order, &first, 1, stream);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#endif
  pinned[100] = 1;  // RACE

  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "ok" : "bad");
}
