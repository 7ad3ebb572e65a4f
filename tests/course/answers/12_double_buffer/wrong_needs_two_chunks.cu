// Fails: values
// It fills both slots before it looks at the length of the file.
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
  CUDA_CHECK(cudaStreamSynchronize(slot.stream));
  write_chunk(chunk, slot.host);
}

void convert_file(const Slot* slots, int chunks) {
  start_chunk(slots[0], 0);
  start_chunk(slots[1], 1);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    finish_chunk(slots[chunk % kSlots], chunk);
    if (chunk + kSlots < chunks) {
      start_chunk(slots[chunk % kSlots], chunk + kSlots);
    }
  }
}
