// Threads set bits of one byte. Neighbouring bytes are no race.
// Says: bytes of device memory
#include "common.cuh"

__global__ void mark(unsigned char* flags) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  flags[i] |= 1;
#else
  flags[i / 8] |= 1 << i % 8;  // RACE
#endif
}

int main() {
  auto* flags = zeros<unsigned char>(99);
  mark<<<3, 33>>>(flags);
  return expect_sum(flags, 99, 99);
}
