// A struct's padding may be copied, and a member that is unset may not be read.
// Says: byte 8 of the buffer
#include "common.cuh"

struct Item {
  char tag;
  double weight;
};

__global__ void fill(Item* items) {
  items[threadIdx.x].tag = 1;
#ifdef FIXED
  items[threadIdx.x].weight = 2;
#endif
}

__global__ void weigh(const Item* items, Item* copies, double* out) {
  copies[threadIdx.x] = items[threadIdx.x];
  out[threadIdx.x] = items[threadIdx.x].weight;  // FAULT
}

int main() {
  Item* items = unset<Item>(32);
  double* out = unset<double>(32);
  fill<<<1, 32>>>(items);
  weigh<<<1, 32>>>(items, unset<Item>(32), out);
  return expect_sum(out, 32, 64);
}
