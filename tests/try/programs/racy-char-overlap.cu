// Two streams fill the halves of a text, and an off-by-one makes them share a single byte.
#include <cstdio>
#include <cstring>

__global__ void paint(char* text, char letter) { text[threadIdx.x] = letter; }

int main() {
  char *text, result[27] = {};
  cudaStream_t left, right;
  cudaStreamCreate(&left);
  cudaStreamCreate(&right);
  cudaMalloc(&text, 26);
  paint<<<1, 14, 0, left>>>(text, 'a');  // RACE
#ifdef FIXED
  cudaStreamSynchronize(left);
#endif
  paint<<<1, 13, 0, right>>>(text + 13, 'b');  // RACE
  cudaDeviceSynchronize();
  cudaMemcpy(result, text, 26, cudaMemcpyDeviceToHost);
  bool ok = std::strcmp(result, "aaaaaaaaaaaaabbbbbbbbbbbbb") == 0;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
