// A grid in three dimensions, sized by host variables that are named blockDim and gridDim.
#include <cstdio>
#include <vector>

__device__ uint3 position() {
  return make_uint3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
}

__global__ void label(int* out, dim3 size) {
  uint3 p = position();
  if (p.x >= size.x || p.y >= size.y || p.z >= size.z) return;
  int blocks = gridDim.x * gridDim.y * gridDim.z;
  out[(p.z * size.y + p.y) * size.x + p.x] = blocks * 1000000 + p.z * 10000 + p.y * 100 + p.x;
}

int main() {
  const int w = 13, h = 10, d = 7;
  std::vector<int> result(w * h * d);
  int* device;
  cudaMalloc(&device, result.size() * sizeof(int));
  dim3 blockDim(8, 4, 2);
  dim3 gridDim((w + blockDim.x - 1) / blockDim.x, (h + blockDim.y - 1) / blockDim.y);
  gridDim.z = (d + blockDim.z - 1) / blockDim.z;
  label<<<gridDim, blockDim>>>(device, dim3(w, h, d));
  cudaMemcpy(result.data(), device, result.size() * sizeof(int), cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < w * h * d; ++i)
    ok &= result[i] == 24000000 + i / (w * h) * 10000 + i / w % h * 100 + i % w;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
