// The work of the chain and the loop. A step makes each word from its neighbours in the step
// before, so no block may begin a step until the others have finished the last.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace lab {

// Steps go from one buffer to the other, and back.
struct Field {
  std::uint32_t* now;
  std::uint32_t* next;
  std::uint32_t words;  // A power of two. The last word's neighbour is the first.
  unsigned blocks;

  [[nodiscard]] Field swapped() const { return {next, now, words, blocks}; }
};

// Whole numbers that wrap around, so that the result can be checked exactly.
__host__ __device__ inline std::uint32_t stencil(const std::uint32_t* now, std::uint32_t i,
                                                 std::uint32_t words) {
  return now[(i - 1) & (words - 1)] + 3 * now[i] + 5 * now[(i + 1) & (words - 1)] + 1;
}

// Each of these is one launch.
void step_kernel(cudaStream_t stream, Field field);
// It may start while the kernel before it still runs. Needs has_dependent_launch().
void dependent_step_kernel(cudaStream_t stream, Field field);
void all_steps_kernel(cudaStream_t stream, Field field, long steps);

bool has_dependent_launch();

#if CUDART_VERSION >= 12040
// Makes a WHILE node go round again unless *word is `last`, or *rounds_left has run out.
void test_kernel(cudaStream_t stream, cudaGraphConditionalHandle again, const std::uint32_t* word,
                 std::uint32_t last, std::uint32_t* rounds_left);
#endif

}  // namespace lab
