// Fails: steady
// It waits for both slots, where it needs one.
#include "task.hpp"

__global__ void take_steps(const Word* input, Word* output) {
  const unsigned i = threadIdx.x;
  output[i] = input[i] - (i > 0 ? input[i - 1] : 0);
}

static void start_chunk(const Slot& slot, int chunk) {
  read_chunk(chunk, slot.host);
  CUDA_CHECK(
      cudaMemcpyAsync(slot.input, slot.host, kChunkBytes, cudaMemcpyHostToDevice, slot.stream));
  launch_decode(slot.stream, slot.input);
  take_steps<<<1, kChunkWords, 0, slot.stream>>>(slot.input, slot.output);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(
      cudaMemcpyAsync(slot.host, slot.output, kChunkBytes, cudaMemcpyDeviceToHost, slot.stream));
}

static void finish_chunk(const Slot& slot, int chunk) {
  CUDA_CHECK(cudaDeviceSynchronize());  // FAULT
  write_chunk(chunk, slot.host);
}

void convert_file(const Slot* slots, int chunks) {
  // The last turns start nothing, and empty the slots.
  for (int turn = 0; turn < chunks + kSlots; ++turn) {
    const Slot& slot = slots[turn % kSlots];
    if (turn >= kSlots) {
      finish_chunk(slot, turn - kSlots);
    }
    if (turn < chunks) {
      start_chunk(slot, turn);
    }
  }
}
