#include <algorithm>
#include <cinttypes>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"16_missing_barrier", "kernels"};

namespace {

constexpr int kLong = 32 * kTile;
constexpr int kMaxAccesses = kTile / 2;  // Halving a tile takes its first thread about 30.

// The second call finds the first one's sums in its output. Returns the second's accesses.
AccessCounts sum_twice(int count) {
  const int tiles = (count + kTile - 1) / kTile;
  cudaStream_t stream = streams()[0];
  Word* words = device_words(count);
  Word* sums = device_words(tiles);
  AccessCounts counts;
  for (int round = 0; round < 2; ++round) {
    std::vector<Word> input(count);
    std::generate(input.begin(), input.end(), random_word);
    std::vector<Word> right(tiles);
    for (int i = 0; i < count; ++i) {
      right[i / kTile] += input[i];
    }
    queue_upload(stream, input, words);
    counts = Call([&] { queue_tile_sums(stream, words, count, sums); }).accesses();
    expect_device_words(sums, right);
  }
  return counts;
}

}  // namespace

CHECK(whole_tiles) { expect_parallel(sum_twice(kLong), kLong); }

CHECK(any_length) {
  const int count = 7 * random_odd_size();
  expect_parallel(sum_twice(count), count);
  sum_twice(1);
}

CHECK(teamwork) {
  const AccessCounts counts = sum_twice(kLong);
  expect_parallel(counts, kLong);
  for (const LaunchAccesses& launch : counts.launches) {
    if (launch.busiest > kMaxAccesses) {
      fail("teamwork",
           "One thread of %s made %" PRIu64
           " accesses to memory. Share each tile among threads, so that none makes more than %d.",
           launch.kernel.c_str(), launch.busiest, kMaxAccesses);
    }
  }
}
