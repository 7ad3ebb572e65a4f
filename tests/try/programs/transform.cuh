// A kernel and its launch in a header, for clean-header-functors.cu.
#pragma once

#include <cuda_runtime.h>

template <typename T, typename Function>
__global__ void transform_kernel(T* data, int n, Function function) {
  auto index = [] { return blockIdx.x * blockDim.x + threadIdx.x; };
  auto apply = [&](int i) { data[i] = function(data[i]); };
  if (index() < n) apply(index());
}

template <typename T, typename Function>
cudaError_t transform(T* data, int n, Function function, cudaStream_t stream = 0) {
  transform_kernel<<<(n + 63) / 64, 64, 0, stream>>>(data, n, function);
  return cudaGetLastError();
}
