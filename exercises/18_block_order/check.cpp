#include <algorithm>
#include <numeric>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"18_block_order", "kernels"};

namespace {

// The second call finds what the first left in `totals` and `scratch`. Returns its accesses.
AccessCounts total_twice(int count) {
  cudaStream_t stream = streams()[0];
  Word* words = device_words(count);
  Word* totals = device_words(count);
  Word* scratch = device_words(kScratchWords);
  AccessCounts counts;
  for (int round = 0; round < 2; ++round) {
    std::vector<Word> input(count);
    std::generate(input.begin(), input.end(), random_word);
    std::vector<Word> right(count);
    std::partial_sum(input.begin(), input.end(), right.begin());
    queue_upload(stream, input, words);
    counts = Call([&] { queue_running_totals(stream, words, count, totals, scratch); }).accesses();
    expect_device_words(totals, right);
  }
  return counts;
}

}  // namespace

// A tile is too short for expect_parallel(), so its busiest thread is compared with one word's.
CHECK(one_tile) {
  const AccessCounts tile = total_twice(kTile);
  if (tile.busiest() > total_twice(1).busiest() + 3 * kTile / 4) {
    fail("parallel",
         "One thread, or the CPU, goes through the whole tile. Share it among threads.");
  }
  total_twice(random_between(kTile / 2, kTile - 1));
}

// There are more tiles than a warp has threads.
CHECK(many_tiles) {
  const int count = 7 * random_odd_size();
  expect_parallel(total_twice(count), count);
}
