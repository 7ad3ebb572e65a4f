// printf from a kernel, with <<< and >>> in strings, comments and other code that is no launch.
#include <cstdio>
#include <cstring>
#include <vector>

/* Not a launch: say<<<1, 1>>>(0); and an unclosed one, say<<<2, */
__global__ void say(int round, int* said) {
  if (blockIdx.x != 1 || threadIdx.x != 2) return;
  printf("say<<<%u, %u>>>(%d) %s %.2f %lld\n", gridDim.x, blockDim.x, round, "from the device",
         round * 0.25f, 1ll << 40);
  *said += round;
}

template <typename T>
struct Box {
  T value;
};
template <typename T>
int operator<<(Box<T> box, int shift) {
  return box.value << shift;
}

int main() {
  const char* raw = R"x(")say<<<9, 9>>>(9); // )x";
  const char* escaped = "\"<<<\\";
  std::vector<std::vector<Box<int>>> boxes(1, {{3}});
  int *said, result = 0;
  cudaMalloc(&said, sizeof result);
  cudaMemset(said, 0, sizeof result);
#if 0
  say<<<never, compiled>>>();
#endif
  say<<<2, 4>>>('"' - 33, said);  // It isn't say<<<4, 2>>>.
  cudaDeviceSynchronize();
  say<<<2 /* >>> */, 1'000>>>(2, said);
  cudaDeviceSynchronize();
  cudaMemcpy(&result, said, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%s\n%s\n", raw, escaped);
  bool ok = result == 3 && std::strlen(raw) == 23 && std::strlen(escaped) == 5;
  ok &= (boxes[0][0] << 2) == 12;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
