#include "common/data.hpp"

#include <algorithm>
#include <numeric>

namespace lab {
namespace {

// word -> word * multiplier + increment. Any number of rounds of work is one such map.
struct Affine {
  Word multiplier = 1;
  Word increment = 0;

  [[nodiscard]] Word operator()(Word word) const { return word * multiplier + increment; }
  [[nodiscard]] Affine then(const Affine& next) const {
    return {multiplier * next.multiplier, next(increment)};
  }
};

}  // namespace

void fill_host(Words words, Word first) { std::iota(words.begin(), words.end(), first); }

void fill_device(Words words, Word first) {
  fill_kernel(nullptr, words.data(), words.size(), first);
  CUDA_CHECK(cudaDeviceSynchronize());
}

bool host_holds(Words words, Word first) { return holds_worked(words, first, 0); }

bool device_holds(Words words, Word first) {
  const Mapped<Word> differs;
  compare_kernel(nullptr, words.data(), words.size(), first, differs.get());
  CUDA_CHECK(cudaDeviceSynchronize());
  return differs[0] == 0;
}

bool holds_worked(Words words, Word first, std::uint64_t rounds) {
  Affine all;
  for (Affine power{kMultiplier, kIncrement}; rounds != 0; rounds /= 2) {
    if (rounds % 2 == 1) {
      all = all.then(power);
    }
    power = power.then(power);
  }
  Word differences = 0;
  Word expected = all(first);
  for (const Word word : words) {
    differences |= word ^ expected;
    expected += all.multiplier;
  }
  return differences == 0;
}

Grid full_grid() {
  int multiprocessors = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  return {static_cast<unsigned>(multiprocessors), 512};
}

Grid one_wave() {
  int threads = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  const Grid grid = full_grid();
  return {grid.blocks * (threads / grid.threads), grid.threads};
}

std::uint32_t rounds_for(Micros length, Grid grid, Words device) {
  const Event start;
  const Event stop;
  const auto time = [&](std::uint32_t rounds) {
    CUDA_CHECK(cudaEventRecord(start));
    work_kernel(nullptr, grid, device.data(), device.size(), rounds);
    CUDA_CHECK(cudaEventRecord(stop));
    CUDA_CHECK(cudaEventSynchronize(stop));
    return elapsed(start, stop);
  };
  for (std::uint32_t rounds = 64;; rounds *= 2) {
    const Micros taken = std::min(time(rounds), time(rounds));
    if (taken > 500us || rounds >= 1U << 24U) {
      return std::max(1U, static_cast<std::uint32_t>(rounds * (length / taken)));
    }
  }
}

Micros elapsed(cudaEvent_t start, cudaEvent_t stop) {
  float milliseconds = 0;
  CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  return std::chrono::duration<double, std::milli>(milliseconds);
}

}  // namespace lab
