// One thread waits for another stream's flag, and the others do not wait for that thread.
// Says: bytes of device memory
#include "common.cuh"

__global__ void produce(int* values, int* flag) {
  values[threadIdx.x] = 1;  // RACE
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  atomicExch(flag, 1);
}

__global__ void consume(const int* values, int* flag, int* out) {
  while (threadIdx.x == 0 && atomicAdd(flag, 0) == 0) continue;
  __threadfence();
#ifdef FIXED
  __syncthreads();
#endif
  out[threadIdx.x] = values[threadIdx.x];  // RACE
}

int main() {
  int *values = zeros(64), *flag = zeros(1), *out = unset(64);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  produce<<<1, 64, 0, streams[0]>>>(values, flag);
  consume<<<1, 64, 0, streams[1]>>>(values, flag, out);
  return expect_sum(out, 64, 64);
}
