// Fails: values, returns, independent, reuse
// A block has at most 1,024 threads.
#include <initializer_list>

#include "task.hpp"

__global__ void subtract(const Word* left, const Word* right, Word* difference, int pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < pixels) {
    difference[i] = left[i] > right[i] ? left[i] - right[i] : right[i] - left[i];
  }
}

void queue_difference(const Camera& left, const Camera& right, cudaStream_t stream,
                      Word* difference, int pixels) {
  // A wait keeps the record that it found, so one event serves for all.
  cudaEvent_t event = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (const Camera& camera : {left, right}) {
    launch_exposure(camera);
    CUDA_CHECK(cudaEventRecord(event, camera.stream));
    CUDA_CHECK(cudaStreamWaitEvent(stream, event));
    launch_calibration(camera);
  }
  subtract<<<1, pixels, 0, stream>>>(left.frame, right.frame, difference, pixels);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaEventRecord(event, stream));
  CUDA_CHECK(cudaStreamWaitEvent(left.stream, event));
  CUDA_CHECK(cudaStreamWaitEvent(right.stream, event));
  CUDA_CHECK(cudaEventDestroy(event));
}
