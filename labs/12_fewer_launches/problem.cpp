#include "problem.hpp"

#include <algorithm>

namespace lab {
namespace {

// The field repeats after this many words, so the host need compute only those.
constexpr Word kPeriod = 1024;

std::vector<Word> first_period() {
  std::vector<Word> words(kPeriod);
  for (Word i = 0; i < kPeriod; ++i) {
    words[i] = i * i * kMultiplier;
  }
  return words;
}

}  // namespace

Problem::Problem(std::size_t bytes, long steps)
    : steps_(steps),
      now_(Memory::device, bytes),
      next_(Memory::device, bytes),
      expected_(first_period()) {
  std::vector<Word> next(kPeriod);
  for (long step = 0; step < steps; ++step) {
    for (Word i = 0; i < kPeriod; ++i) {
      next[i] = stencil(expected_.data(), i, kPeriod);
    }
    expected_.swap(next);
  }
}

Field Problem::field() const {
  return {now_.data(), next_.data(), static_cast<Word>(now_.words().size()), full_grid().blocks};
}

void Problem::time(Trial& trial, cudaStream_t stream, const std::function<void()>& solve) const {
  const ScopedMode mode(Mode::spin);
  const std::vector<Word> start = first_period();
  for (int round = 0; round < 2; ++round) {
    CUDA_CHECK(cudaMemcpy(now_.data(), start.data(), kPeriod * sizeof(Word), cudaMemcpyDefault));
    for (std::size_t done = kPeriod; done < now_.words().size(); done *= 2) {
      CUDA_CHECK(
          cudaMemcpy(now_.data() + done, now_.data(), done * sizeof(Word), cudaMemcpyDefault));
    }
    CUDA_CHECK(cudaDeviceSynchronize());
    const Instant begin = now();
    solve();
    CUDA_CHECK(cudaStreamSynchronize(stream));
    trial.set("step_us", (now() - begin) / steps_);
  }

  const Buffer result(Memory::pageable, now_.bytes());
  CUDA_CHECK(cudaMemcpy(result.data(), now_.data(), now_.bytes(), cudaMemcpyDefault));
  for (std::size_t at = 0; at < result.words().size(); at += kPeriod) {
    require(std::equal(expected_.begin(), expected_.end(), result.data() + at),
            "the steps gave a wrong result");
  }
}

}  // namespace lab
