// A field on the GPU, and what a number of steps must make of it.
#pragma once

#include <vector>

#include "experiments.hpp"
#include "stencil.hpp"

namespace lab {

inline constexpr std::array<std::size_t, 3> kFieldBytes{64 * KiB, 4 * MiB, 32 * MiB};

class Problem {
 public:
  Problem(std::size_t bytes, long steps);
  [[nodiscard]] Field field() const;
  // The first word after the last step.
  [[nodiscard]] Word last() const { return expected_.front(); }

  // Runs `solve` once as a warm-up and once on the clock, checks every word, and records `step_us`.
  void time(Trial& trial, cudaStream_t stream, const std::function<void()>& solve) const;

 private:
  long steps_;
  Buffer now_;
  Buffer next_;
  std::vector<Word> expected_;
};

// An even number, so that the result ends in the buffer where it began.
inline long steps_for(const Lab& lab) { return 2 * lab.count(500); }

}  // namespace lab
