// Runs the steps that standard input gives. Each is `KIND BLOCK THREAD WORD`, and KIND is one of
// r, w and a (read, write, atomic), or B and W (the block's barrier, the warp's).
// Words below 4 are global, and the rest are shared.
#include <cstdio>

struct Step {
  char kind;
  int block, thread, word;
};

__global__ void follow(const Step* steps, int count, int* global) {
  __shared__ int shared[4];
  if (threadIdx.x < 4) shared[threadIdx.x] = 0;
  __syncthreads();
  for (int i = 0; i < count; ++i) {
    const Step step = steps[i];
    if (step.kind == 'B') __syncthreads();
    if (step.kind == 'W') __syncwarp();
    if (step.block != blockIdx.x || step.thread != threadIdx.x) continue;
    int* word = step.word < 4 ? &global[step.word] : &shared[step.word - 4];
    int value = 0;
    if (step.kind == 'r') value = *word;
    if (step.kind == 'w') *word = 1000 * (i + 1) + value;
    if (step.kind == 'a') atomicExch(word, i + 1);
  }
}

int main() {
  Step* steps;
  int* global;
  cudaMallocHost(&steps, 100 * sizeof(Step));
  cudaMalloc(&global, 4 * sizeof(int));
  cudaMemset(global, 0, 4 * sizeof(int));
  int count = 0;
  for (Step s; scanf(" %c %d %d %d", &s.kind, &s.block, &s.thread, &s.word) == 4;)
    steps[count++] = s;
  follow<<<2, 64>>>(steps, count, global);
  return cudaDeviceSynchronize();
}
