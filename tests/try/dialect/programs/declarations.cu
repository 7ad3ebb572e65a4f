// Ways to declare the device's variables, and kernels' parameters.
#include <cstring>
#include <type_traits>

#include "expect.cuh"

template <typename A, typename B>
struct Pair {
  A a;
  B b;
};
template <int A, int B>
constexpr int sum() {
  return A + B;
}
__device__ int one(int) { return 1; }
__device__ int two(int) { return 2; }

__constant__ struct P {
  int x, y;
} p;
__device__ struct {
  int z;
} unnamed = {3}, other;
struct Q {
  int q;
} __device__ after = {4};
__device__ struct P braced{5, 6};
__device__ union {
  int i;
  float f;
} either;
__device__ enum class Mode : int { on = 7 } mode = Mode::on;
namespace outer::inner {
__device__ int x;
__constant__ int y[2] = {8, 9};
}  // namespace outer::inner
namespace {
__device__ int hidden = 11;
}
extern "C" {
__device__ int plain = 12;
}
static __device__ __align__(16) Pair<int, Pair<char, int>> pair = {13, {'a', 14}};
__device__ int first = sum<7, 8>(), direct(16), grid[2][2] = {{1, 2}, {3, 17}};
__device__ int (*pick)(int) = one, (*picks[2])(int) = {one, two};
__device__ __constant__ const float weights[] = {1, 18};
__device__ int* inside = &first;
template <typename T>
__device__ T zero = T();
__shared__ int of_file[2];
extern __shared__ float dynamic[];
extern __shared__ float dynamic[];
constexpr int kCount = 19;
using namespace std;
__device__ alignas(64) int decay(kCount);

struct Counter {
  __device__ explicit Counter(int n) : count{n}, step{1} { asm volatile("" ::: "memory"); }
  __device__ int operator()() { return count += step; }
  int count, step;
};

#ifdef SYNCLAB_GPULESS
constexpr int kLarge = 100000;
#else
constexpr int kLarge = 4000;  // A GPU reserves this for every thread that it can hold.
#endif

__global__ void read_all() {
  EXPECT(p.x == 1 && p.y == 2 && unnamed.z == 3 && other.z == 33 && after.q == 4);
  EXPECT(braced.y == 6 && either.i == 0 && mode == Mode::on && outer::inner::y[1] == 9);
  EXPECT(outer::inner::x == 100 && hidden == 11 && plain == 12 && ::pair.b.b == 14);
  EXPECT(*inside == 15 && direct == 160 && grid[1][1] == 17 && weights[1] == 18);
  EXPECT(pick(0) == 1 && picks[1](0) == 2 && zero<int> == 0 && Counter(1)() == 2);
  EXPECT(__func__[0] == 'r' && __PRETTY_FUNCTION__[5] == 'r');
  static __device__ int calls;
  __shared__ alignas(128) char bytes[3];
  EXPECT((size_t)bytes % 128 == 0 && (size_t)&::decay % 64 == 0);
  __shared__ struct {
    int a;
  } cell, cells[2];
  extern __shared__ __align__(16) int rows[][2];
  float value = 1;
  asm volatile("// Only a comment.\n" : "+f"(value));
  cell.a = cells[1].a = of_file[1] = rows[1][1] = ++calls;
  EXPECT((void*)&dynamic == (void*)rows && ((int*)dynamic)[3] == 1);
  hidden = 111;
  int large[kLarge];
  for (int i = 0; i < kLarge; i += 1000) large[i + cell.a] = i;
  EXPECT(large[kLarge - 1000 + cells[1].a] == kLarge - 1000);
}

typedef int datum;
__global__ void __launch_bounds__(64) total(int* total, datum datum, int, const float* __restrict__,
                                            int (*rows)[2], Pair<int, int> pair, unsigned = 1 < 2) {
  *total = datum + rows[0][1] + pair.b;
}
__global__ void by_reference(int& out) { out = 21; }
template <typename... T>
__global__ std::enable_if_t<(sizeof...(T) > 1)> add(int* out, T... values) {
  *out = (values + ...);
}
template <int N>
__global__ void put(int* out) {
  *out = N;
}
template <>
__global__ void put<0>(int* out) {
  *out = -1;
}
namespace space {
__global__ auto nothing(void) -> void {}
constexpr int kBlocks = 1;
}  // namespace space
template <typename T>
int size() {
  return 1;
}

int main() {
  const P host{1, 2};
  const int hundred = 100, more = 160, third = 33;
  EXPECT(cudaMemcpyToSymbol(p, &host, sizeof p) == cudaSuccess);
  EXPECT(cudaMemcpyToSymbol(outer::inner::x, &hundred, sizeof(int)) == cudaSuccess);
  EXPECT(cudaMemcpyToSymbol(direct, &more, sizeof(int)) == cudaSuccess);
  EXPECT(cudaMemcpyToSymbol(other, &third, sizeof(int)) == cudaSuccess);
  read_all<<<1, 1, 16>>>();
  int got = 0, *out, (*rows)[2];
  size_t bytes = 0;
  EXPECT(cudaMemcpyFromSymbol(&got, hidden, sizeof got) == cudaSuccess && got == 111);
  EXPECT(cudaMemcpyFromSymbol(&got, ::decay, sizeof got) == cudaSuccess && got == kCount);
  EXPECT(cudaGetSymbolSize(&bytes, picks) == cudaSuccess && bytes == 2 * sizeof(void*));
  EXPECT(cudaGetSymbolAddress((void**)&rows, grid) == cudaSuccess);
  EXPECT(cudaMalloc(&out, sizeof *out) == cudaSuccess);

  total<<<1, 1>>>(out, 1, 0, nullptr, rows, {0, 4});
  EXPECT(fetch(out) == 7);
  by_reference<<<1, 1>>>(*out);
  EXPECT(fetch(out) == 21);
  add<<<size<Pair<int, Pair<int, int>>>(), ::space::kBlocks>>>(out, 1, 2.0,
                                                               size<Pair<int, Pair<int, int>>>());
  EXPECT(fetch(out) == 4);
  if (out) ::put<1 << 3><<<dim3{1, 1}, 1>>>(out);
  EXPECT(fetch(out) == 8);
  void* arguments[] = {&out};
  EXPECT(cudaLaunchKernel((void*)put<0>, 1, 1, arguments) == cudaSuccess);
  EXPECT(fetch(out) == -1);
  switch (got) {
    default:
      space::nothing<<<true ? 1 : ::space::kBlocks, 1>>>();
  }
  return finish();
}
