// A block reads its neighbour's total. The right one takes a ticket, and waits for a flag.
// Says: bytes of device memory
#include "common.cuh"

__global__ void chain(int* totals, int* flags, int* tickets) {
#ifdef FIXED
  const int block = atomicAdd(tickets, 1);
  while (block > 0 && atomicAdd(&flags[block - 1], 0) == 0) continue;
  __threadfence();
  totals[block] = block + (block > 0 ? totals[block - 1] : 0);
  __threadfence();
  atomicExch(&flags[block], 1);
#else
  totals[blockIdx.x] = blockIdx.x + (blockIdx.x > 0 ? totals[blockIdx.x - 1] : 0);  // RACE
#endif
}

int main() {
  int* totals = zeros(200);
  chain<<<200, 1>>>(totals, zeros(200), zeros(1));
  return expect_sum(totals + 199, 1, 19900);
}
