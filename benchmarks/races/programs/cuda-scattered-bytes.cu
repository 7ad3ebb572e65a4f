// Two streams share out a buffer in cells of 16 bytes, at random, and write them in units of each
// width. A few bytes belong to both.
#include <cstdio>

constexpr unsigned kCells = 1 << 18;

__device__ unsigned draw(unsigned cell) { return (cell / 3 * 2654435761U >> 13) * 40503 >> 7; }

template <typename Unit>
__device__ void fill(char* cell, unsigned part, Unit value) {
  if (part < 16 / sizeof(Unit)) reinterpret_cast<Unit*>(cell)[part] = value;
}

__global__ void write_share(char* bytes, unsigned owner, bool overreaches) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, index = thread / 16;
  char* cell = bytes + 16 * index;
  if (draw(index) % 2 != owner) {
    if (overreaches && thread % 16 == 11 && index / 64 == 3000) cell[11] = 9;
    return;
  }
  switch (draw(index) / 2 % 5) {
    case 0:
      return fill<char>(cell, thread % 16, 1 + owner);
    case 1:
      return fill<short>(cell, thread % 16, 3 + owner);
    case 2:
      return fill<int>(cell, thread % 16, 5 + owner);
    case 3:
      return fill<double>(cell, thread % 16, 7 + owner);
    default:
      return fill(cell, thread % 16, make_uint4(owner, 2, 3, 4));
  }
}

int main() {
  char* bytes;
  cudaMalloc(&bytes, 16 * kCells);
  cudaStream_t left, right;
  cudaStreamCreate(&left);
  cudaStreamCreate(&right);
#ifdef FIXED
  const bool overreaches = false;
#else
  const bool overreaches = true;
#endif

  write_share<<<kCells / 16, 256, 0, left>>>(bytes, 0, false);         // RACE
  write_share<<<kCells / 16, 256, 0, right>>>(bytes, 1, overreaches);  // RACE

  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "ok" : "bad");
}
