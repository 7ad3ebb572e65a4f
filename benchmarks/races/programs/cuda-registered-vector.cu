// The host reads a vector that it has pinned, while a download may still fill it.
#include <cstdio>
#include <vector>

int main() {
  std::vector<int> values(1 << 16, 1);
  const size_t bytes = values.size() * sizeof(int);
  cudaHostRegister(values.data(), bytes, cudaHostRegisterDefault);
  int* device;
  cudaMalloc(&device, bytes);
  cudaMemset(device, 0, bytes);

  cudaMemcpyAsync(values.data(), device, bytes, cudaMemcpyDeviceToHost);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(nullptr);
#endif
  const int middle = values[values.size() / 2];  // RACE

  cudaHostUnregister(values.data());
  std::puts(middle == 0 ? "ok" : "bad");
}
