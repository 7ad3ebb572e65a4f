#include <initializer_list>

#include "task.hpp"

constexpr int kThreads = 256;

__global__ void subtract(const Word* left, const Word* right, Word* difference, int pixels) {
  // Yours to write. So far it gets only the first pixel, and only if the left one is the larger.
  if (blockIdx.x == 0 && threadIdx.x == 0 && pixels > 0) {
    difference[0] = left[0] - right[0];
  }
}

void queue_difference(const Camera& left, const Camera& right, cudaStream_t stream,
                      Word* difference, int pixels) {
  for (const Camera& camera : {left, right}) {
    launch_exposure(camera);
    launch_calibration(camera);
    CUDA_CHECK(cudaStreamSynchronize(camera.stream));
  }
  subtract<<<1, kThreads, 0, stream>>>(left.frame, right.frame, difference, pixels);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaStreamSynchronize(stream));
}
