// Launches through templates, macros and namespaces, over several lines, and as a lone statement.
#include <algorithm>
#include <cstdio>
#include <utility>

#define LAUNCH(kernel, threads, ...) kernel<<<1, threads>>>(__VA_ARGS__)
#define LAUNCH_NAMED(name, data) name##_kernel<<<1, 32>>>(data)

namespace outer::inner {
template <typename T, int Amount>
__global__ void add(T* data) {
  data[threadIdx.x] += Amount;
}
}  // namespace outer::inner

template <typename Pair>
__global__ void add_second(int* data, Pair pair) {
  data[threadIdx.x] += pair.second;
}

static __global__ void bump_kernel(int* data) { ++data[threadIdx.x]; }

template <typename T>
void add_eight(T* data) {
  outer::inner::add<T, (16 >> 1)><<<1, 32>>>(data);
}

int main(int argc, char**) {
  int *data, result[32];
  cudaMalloc(&data, sizeof result);
  cudaMemset(data, 0, sizeof result);
  LAUNCH(bump_kernel, 32, data);
  LAUNCH_NAMED(bump, data);
  ::outer::inner::add<int, 4><<<std::max<int>(1, 0), (64 >> 1)>>>(data);
  add_eight(data);
  add_second<std::pair<char, int>><<<1, 1 << 5>>>(data, {'x', 16});
  add_second<<<1, 32>>>(data, std::make_pair(0.5, 32));
  bump_kernel<<<dim3(1, 1, 1),  // grid
                dim3{32},       // block
                0,              // shared bytes
                0>>>(data);
  if (argc > 0)
    bump_kernel<<<(argc > 99 ? 2 : 1), 32>>>(data);
  else
    outer::inner::add<int, 1000><<<1, 32>>>(data);
  cudaMemcpy(result, data, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = std::count(result, result + 32, 64) == 32;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
