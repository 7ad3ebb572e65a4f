// Fails: reuse
// Only the left camera waits for the kernel.
#include <initializer_list>

#include "task.hpp"

constexpr int kThreads = 256;

__global__ void subtract(const Word* left, const Word* right, Word* difference, int pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < pixels) {
    difference[i] = left[i] > right[i] ? left[i] - right[i] : right[i] - left[i];  // FAULT
  }
}

void queue_difference(const Camera& left, const Camera& right, cudaStream_t stream,
                      Word* difference, int pixels) {
  cudaEvent_t event = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (const Camera& camera : {left, right}) {
    launch_exposure(camera);
    CUDA_CHECK(cudaEventRecord(event, camera.stream));
    CUDA_CHECK(cudaStreamWaitEvent(stream, event));
    launch_calibration(camera);
  }
  const int blocks = (pixels + kThreads - 1) / kThreads;
  subtract<<<blocks, kThreads, 0, stream>>>(left.frame, right.frame, difference, pixels);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaEventRecord(event, stream));
  CUDA_CHECK(cudaStreamWaitEvent(left.stream, event));
  CUDA_CHECK(cudaEventDestroy(event));
}
