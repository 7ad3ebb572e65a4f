// Three events that are made once, and one block that strides.
#include "task.hpp"

__global__ void subtract(const Word* left, const Word* right, Word* difference, int pixels) {
  for (int i = threadIdx.x; i < pixels; i += blockDim.x) {
    difference[i] = max(left[i], right[i]) - min(left[i], right[i]);
  }
}

static cudaEvent_t new_event() {
  cudaEvent_t event;
  CUDA_CHECK(cudaEventCreate(&event));
  return event;
}

void queue_difference(const Camera& left, const Camera& right, cudaStream_t stream,
                      Word* difference, int pixels) {
  static cudaEvent_t left_done = new_event(), right_done = new_event(), read = new_event();
  launch_exposure(right);
  launch_exposure(left);
  CUDA_CHECK(cudaEventRecord(left_done, left.stream));
  CUDA_CHECK(cudaEventRecord(right_done, right.stream));
  CUDA_CHECK(cudaStreamWaitEvent(stream, left_done, 0));
  CUDA_CHECK(cudaStreamWaitEvent(stream, right_done, 0));
  subtract<<<1, 128, 0, stream>>>(left.frame, right.frame, difference, pixels);
  CUDA_CHECK(cudaEventRecord(read, stream));
  launch_calibration(left);
  launch_calibration(right);
  CUDA_CHECK(cudaStreamWaitEvent(left.stream, read, 0));
  CUDA_CHECK(cudaStreamWaitEvent(right.stream, read, 0));
}
