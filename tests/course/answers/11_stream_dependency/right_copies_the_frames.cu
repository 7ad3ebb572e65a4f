// Each camera copies its frame aside, so it need never wait for the kernel.
#include "task.hpp"

constexpr int kThreads = 256;

__global__ void subtract(const Word* left, const Word* right, Word* difference, int pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < pixels) {
    difference[i] = left[i] > right[i] ? left[i] - right[i] : right[i] - left[i];
  }
}

static Word* expose(const Camera& camera, cudaStream_t reader, int pixels) {
  Word* copy;
  cudaEvent_t copied;
  launch_exposure(camera);
  CUDA_CHECK(cudaMallocAsync(&copy, pixels * sizeof(Word), camera.stream));
  CUDA_CHECK(
      cudaMemcpyAsync(copy, camera.frame, pixels * sizeof(Word), cudaMemcpyDefault, camera.stream));
  CUDA_CHECK(cudaEventCreate(&copied));
  CUDA_CHECK(cudaEventRecord(copied, camera.stream));
  CUDA_CHECK(cudaStreamWaitEvent(reader, copied));
  CUDA_CHECK(cudaEventDestroy(copied));
  launch_calibration(camera);
  return copy;
}

void queue_difference(const Camera& left, const Camera& right, cudaStream_t stream,
                      Word* difference, int pixels) {
  Word* one = expose(left, stream, pixels);
  Word* other = expose(right, stream, pixels);
  subtract<<<pixels / kThreads + 1, kThreads, 0, stream>>>(one, other, difference, pixels);
  CUDA_CHECK(cudaFreeAsync(one, stream));
  CUDA_CHECK(cudaFreeAsync(other, stream));
}
