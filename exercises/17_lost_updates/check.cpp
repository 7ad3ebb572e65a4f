#include <algorithm>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"17_lost_updates", "kernels"};

namespace {

constexpr int kLong = 8192;

// One call of the answer, on samples from `least` to `most`, with `before` in every bin.
AccessCounts count_once(int count, int least, int most, Word before = 0) {
  cudaStream_t stream = streams()[0];
  std::vector<Word> input(count);
  std::generate(input.begin(), input.end(), [&] { return random_between(least, most); });
  std::vector<Word> right(kBins);
  for (const Word sample : input) {
    ++right[sample];
  }
  Word* samples = device_words(count);
  Word* bins = device_words(kBins);
  queue_upload(stream, input, samples);
  queue_upload(stream, std::vector<Word>(kBins, before), bins);
  Call call([&] { queue_histogram(stream, samples, count, bins); });
  call.finish();
  expect_device_words(bins, right);
  return call.accesses();
}

}  // namespace

CHECK(counts) {
  expect_parallel(count_once(kLong, 0, kBins - 1), kLong);
  const int crowded = random_between(0, kBins - 1);
  count_once(kLong, crowded, crowded);
}

CHECK(any_length) {
  const int count = 7 * random_odd_size();
  expect_parallel(count_once(count, 0, kBins - 1), count);
  count_once(1, 0, kBins - 1);
}

// Half of the bins get no sample, and must be cleared too.
CHECK(old_counts) {
  expect_parallel(count_once(kLong, kBins / 2, kBins - 1, random_between(1, 1000)), kLong);
}
