// Two streams take the left and right of a pitched image, so their 2D copies interleave in memory.
#include <cstdio>

__global__ void add_row(int* image, size_t pitch) {
  int* row = reinterpret_cast<int*>(reinterpret_cast<char*>(image) + threadIdx.y * pitch);
  row[threadIdx.x] += 1000 * threadIdx.y;
}

int main() {
  const int w = 22, h = 9, part = 10;  // The last two columns are the host's alone.
  const size_t host_pitch = w * sizeof(int), bytes = part * sizeof(int);
  int *host, *image;
  size_t pitch;
  cudaMallocHost(&host, h * host_pitch);
  cudaMallocPitch(&image, &pitch, 2 * bytes, h);
  cudaMemset2D(image, pitch, 0, 2 * bytes, h);
  for (int i = 0; i < w * h; ++i) host[i] = i;
  cudaStream_t streams[2];
  for (int s = 0; s < 2; ++s) {
    cudaStreamCreate(&streams[s]);
    int *here = host + s * part, *there = image + s * part;
    cudaMemcpy2DAsync(there, pitch, here, host_pitch, bytes, h, cudaMemcpyHostToDevice, streams[s]);
    add_row<<<1, dim3(part, h), 0, streams[s]>>>(there, pitch);
    cudaMemcpy2DAsync(here, host_pitch, there, pitch, bytes, h, cudaMemcpyDeviceToHost, streams[s]);
  }
  for (int y = 0; y < h; ++y) host[y * w + 20] = host[y * w + 21] = -1;
  cudaDeviceSynchronize();
  bool ok = pitch >= 2 * bytes;
  for (int i = 0; i < w * h; ++i) ok &= host[i] == (i % w < 20 ? i + 1000 * (i / w) : -1);
  int column[h];
  cudaMemcpy2D(column, sizeof(int), image + 3, pitch, sizeof(int), h, cudaMemcpyDeviceToHost);
  for (int y = 0; y < h; ++y) ok &= column[y] == host[y * w + 3];
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
