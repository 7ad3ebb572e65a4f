// The upload stream is made to wait for the compute stream, which is the wrong way round.
#include <cstdio>

__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

int main() {
  int *host, *in, *out, result[96];
  cudaStream_t upload, compute;
  cudaEvent_t event;
  cudaStreamCreate(&upload);
  cudaStreamCreate(&compute);
  cudaEventCreate(&event);
  cudaMallocHost(&host, sizeof result);
  cudaMalloc(&in, sizeof result);
  cudaMalloc(&out, sizeof result);
  for (int i = 0; i < 96; ++i) host[i] = i;
  cudaMemcpyAsync(in, host, sizeof result, cudaMemcpyHostToDevice, upload);  // RACE
#ifdef FIXED
  cudaEventRecord(event, upload);
  cudaStreamWaitEvent(compute, event);
#else
  cudaEventRecord(event, compute);
  cudaStreamWaitEvent(upload, event);
#endif
  twice<<<1, 96, 0, compute>>>(in, out);  // RACE
  cudaDeviceSynchronize();
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < 96; ++i) ok &= result[i] == 2 * i;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
