// Whichever slot is done first gets the next chunk.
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

void convert_file(const Slot* slots, int chunks) {
  int held[kSlots] = {-1, -1};
  for (int started = 0, written = 0, i = 0; written < chunks; i = (i + 1) % kSlots) {
    if (held[i] >= 0 && cudaStreamQuery(slots[i].stream) == cudaSuccess) {
      write_chunk(held[i], slots[i].host);
      held[i] = -1;
      ++written;
    }
    if (held[i] < 0 && started < chunks) {
      held[i] = started++;
      start_chunk(slots[i], held[i]);
    }
  }
}
