// Only a sleep keeps a frame alive until the host function that reads it has run.
#include <unistd.h>

#include <cstdio>

struct Size {
  int width, height;
};

static int area;

void CUDART_CB measure(void* data) {
  const Size* size = static_cast<const Size*>(data);
  area = size->width * size->height;  // FAULT
}

void enqueue(cudaStream_t stream) {
  Size size{6, 7};
  cudaLaunchHostFunc(stream, measure, &size);
  usleep(100000);
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  enqueue(stream);
  cudaStreamSynchronize(stream);
  std::puts(area == 42 ? "ok" : "bad");
}
