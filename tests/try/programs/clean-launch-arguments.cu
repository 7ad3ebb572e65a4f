// Kernel pointers, overloads, default and NULL arguments, and structs copied at the launch.
#include <cstdio>

struct Weights {
  int values[4];
  char scale;
};

__global__ void put(int* out, int value) { *out = value; }
__global__ void put(int* out, double value) { *out = static_cast<int>(value * 10); }
__global__ void choose(int* out, const int* in, int fallback = 9) { *out = in ? *in : fallback; }
__global__ void one(int* out) { *out = 1; }
__global__ void two(int* out) { *out = 2; }
__global__ void weigh(int* out, Weights w) {
  w.values[0] += 1;  // Each thread has its own copy.
  out[threadIdx.x] = (w.values[0] + w.values[3]) * w.scale;
}

int main() {
  const int want[10] = {7, 25, 9, 4, 7, 1, 2, 12, 12, 2};
  int *out, result[10];
  cudaMalloc(&out, sizeof result);
  int* next = out;
  put<<<1, 1>>>(next++, 7);
  put<<<1, 1>>>(next++, 2.5);
  choose<<<1, 1>>>(next++, NULL);
  choose<<<1, 1, 0, NULL>>>(next++, 0, 4);
  choose<<<1, 1>>>(next++, out);
  void (*table[])(int*) = {one, two};
  for (int i = 0; i < 2; ++i) table[i]<<<1, 1>>>(next++);
  Weights weights{{1, 2, 3, 4}, 2};
  weigh<<<1, 2>>>(next, weights);
  weights.scale = 0;  // The launch has already taken its copy.
  auto kernel = &two;
  (*kernel)<<<1, 1>>>(next + 2);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < 10; ++i) ok &= result[i] == want[i];
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
