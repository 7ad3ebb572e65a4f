// A pageable cudaMemcpy may return before the data arrive; a non-blocking stream does not wait.
#include <cstdio>
#include <vector>

__global__ void negate(const int* in, int* out) { out[threadIdx.x] = -in[threadIdx.x]; }

int main() {
  const int n = 512;
  const size_t bytes = n * sizeof(int);
  std::vector<int> values(n, 9), result(n);
  int *in, *out;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, values.data(), bytes, cudaMemcpyHostToDevice);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(0);
#endif
  negate<<<1, n, 0, stream>>>(in, out);  // RACE
  cudaStreamSynchronize(stream);
  cudaMemcpy(result.data(), out, bytes, cudaMemcpyDeviceToHost);
  bool ok = result == std::vector<int>(n, -9);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
