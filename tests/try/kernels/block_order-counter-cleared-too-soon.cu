// The block with the last ticket may clear the counter, and the first block may not.
// Says: An atomic is atomic only
#include "common.cuh"

__global__ void count(unsigned* tickets) {
  const unsigned ticket = atomicAdd(tickets, 1);  // RACE
#ifdef FIXED
  if (ticket == gridDim.x - 1) *tickets = 5;
#else
  if (ticket == 0) *tickets = 5;  // RACE
#endif
}

int main() {
  auto* tickets = zeros<unsigned>(1);
  count<<<8, 1>>>(tickets);
  return expect_sum(tickets, 1, 5);
}
