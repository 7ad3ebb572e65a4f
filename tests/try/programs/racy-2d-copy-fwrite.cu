// The last row of an image goes to fwrite while a 2D download may still be writing it.
#include <unistd.h>

#include <cstdio>
#include <cstring>

__global__ void draw(char* image, size_t pitch) {
  image[threadIdx.y * pitch + threadIdx.x] = 'a' + threadIdx.x + threadIdx.y;
}

int main() {
  const int w = 10, h = 6;
  char *image, *host, row[w + 1] = {};
  size_t pitch;
  std::FILE* file = std::tmpfile();
  if (!file) return 2;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocPitch(&image, &pitch, w, h);
  cudaMallocHost(&host, w * h);
  draw<<<1, dim3(w, h), 0, stream>>>(image, pitch);
  cudaMemcpy2DAsync(host, w, image, pitch, w, h, cudaMemcpyDeviceToHost, stream);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#else
  usleep(50000);
#endif
  std::fwrite(host + (h - 1) * w, 1, w, file);  // RACE
  std::rewind(file);
  bool ok = std::fread(row, 1, w, file) == w && std::strcmp(row, "fghijklmno") == 0;
  std::fclose(file);
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
