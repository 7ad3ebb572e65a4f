#include "task.hpp"

__global__ void take_steps(const Word* input, Word* output) {
  output[threadIdx.x] = input[threadIdx.x];  // Yours to write. So far it only copies.
}

void convert_file(const Slot* slots, int chunks) {
  const Slot& slot = slots[0];
  for (int chunk = 0; chunk < chunks; ++chunk) {
    read_chunk(chunk, slot.host);
    CUDA_CHECK(
        cudaMemcpyAsync(slot.input, slot.host, kChunkBytes, cudaMemcpyHostToDevice, slot.stream));
    launch_decode(slot.stream, slot.input);
    take_steps<<<1, kChunkWords, 0, slot.stream>>>(slot.input, slot.output);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(
        cudaMemcpyAsync(slot.host, slot.output, kChunkBytes, cudaMemcpyDeviceToHost, slot.stream));
    CUDA_CHECK(cudaStreamSynchronize(slot.stream));
    write_chunk(chunk, slot.host);
  }
}
