// The host and kernels take turns on managed memory, with a pointer inside it and a variable.
#include <cstdio>

struct List {
  int size;
  int* items;
};

__managed__ int total;

__global__ void double_and_sum(List* list) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= list->size) return;
  list->items[i] *= 2;
  atomicAdd(&total, list->items[i]);
}

int main() {
  List* list;
  cudaMallocManaged(&list, sizeof(List));
  list->size = 200;
  cudaMallocManaged(&list->items, list->size * sizeof(int));
  bool ok = true;
  for (int round = 1; round <= 3; ++round) {
    total = 0;
    for (int i = 0; i < list->size; ++i) list->items[i] = round;
    double_and_sum<<<2, 128>>>(list);
    cudaDeviceSynchronize();
    ok &= total == 400 * round && list->items[199] == 2 * round;
  }
  cudaFree(list->items);
  cudaFree(list);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
