// The kernels that the labs share. Each function is one launch, and returns without waiting.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "common/clock.hpp"

namespace lab {

// A kernel's first and last act, by the GPU's own timer. Lives in mapped memory.
struct Stamp {
  volatile std::uint64_t begin_ns;
  volatile std::uint64_t end_ns;

  [[nodiscard]] bool begun() const { return begin_ns != 0; }
  [[nodiscard]] bool ended() const { return end_ns != 0; }
  [[nodiscard]] Micros length() const { return std::chrono::nanoseconds(end_ns - begin_ns); }
};

struct GateFlags {
  volatile std::uint32_t open;     // Set by the host.
  volatile std::uint32_t holding;  // Set by the kernel, as is the next.
  volatile std::uint32_t gave_up;
};

inline constexpr std::uint32_t kEchoRounds = 64;

struct Echo {
  volatile std::uint32_t asked;
  alignas(64) volatile std::uint64_t answer_ns[kEchoRounds];
};

struct TimerSteps {
  std::uint64_t shortest_ns;  // The timer's tick.
  std::uint64_t longest_ns;   // Far above the tick if the GPU was taken away in between.
};

struct Grid {
  unsigned blocks;
  unsigned threads;
};

// One round of fixed work replaces a word by word * kMultiplier + kIncrement.
inline constexpr std::uint32_t kMultiplier = 2891336453U;
inline constexpr std::uint32_t kIncrement = 12345U;

// Loads every kernel below. A launch that loads its module waits for a closed gate.
void load_kernels();

void empty_kernel(cudaStream_t stream);

// Lasts `length` by the GPU's timer, even when it shares the GPU.
void spin_kernel(cudaStream_t stream, Micros length, Stamp* stamp = nullptr);

// Each block lasts `length`.
void spin_grid_kernel(cudaStream_t stream, Grid grid, Micros length);

// Lasts `length`, and only then reads: output[i] = input[i] + 1. The two may be the same.
void increment_kernel(cudaStream_t stream, Micros length, const std::uint32_t* input,
                      std::uint32_t* output, std::size_t words, Stamp* stamp = nullptr);

// Does `rounds` of fixed work on each word, so it takes longer when it shares the GPU.
void work_kernel(cudaStream_t stream, Grid grid, std::uint32_t* data, std::size_t words,
                 std::uint32_t rounds);

// data[i] = first + i
void fill_kernel(cudaStream_t stream, std::uint32_t* data, std::size_t words, std::uint32_t first);

// Sets *differs unless data[i] == first + i throughout.
void compare_kernel(cudaStream_t stream, const std::uint32_t* data, std::size_t words,
                    std::uint32_t first, std::uint32_t* differs);

// Holds the stream until flags->open is set, or `deadline` has passed.
void gate_kernel(cudaStream_t stream, GateFlags* flags, Micros deadline);

// Answers each rise of echo->asked with the GPU's time. Stops early at `deadline`.
void echo_kernel(cudaStream_t stream, Echo* echo, Micros deadline);

// Reads the GPU's timer without a break for `length`.
void timer_kernel(cudaStream_t stream, Micros length, TimerSteps* steps);

}  // namespace lab
