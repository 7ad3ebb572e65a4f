// No event and no explicit wait: the default stream orders blocking streams before and after it.
#include <cstdio>

__global__ void step(int* data, int digit) { data[threadIdx.x] = 10 * data[threadIdx.x] + digit; }

int main() {
  const int n = 32;
  int values[n], *device, *pinned;
  cudaStream_t a, b;
  cudaStreamCreate(&a);
  cudaStreamCreate(&b);
  cudaMalloc(&device, sizeof values);
  cudaMallocHost(&pinned, sizeof values);
  for (int i = 0; i < n; ++i) values[i] = i;
  cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice);
  for (int i = 0; i < n; ++i) values[i] = -1;  // cudaMemcpy is done with its source on return.
  step<<<1, n, 0, a>>>(device, 1);
  step<<<1, n>>>(device, 2);
  step<<<1, n, 0, b>>>(device, 3);
  step<<<1, n, 0, cudaStreamLegacy>>>(device, 4);
  cudaMemcpyAsync(pinned, device, sizeof values, cudaMemcpyDeviceToHost, a);
  // This copy comes after the one in stream a, and returns only when it has finished.
  cudaMemcpy(values, device, sizeof values, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < n; ++i) ok &= values[i] == 10000 * i + 1234 && pinned[i] == values[i];
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
