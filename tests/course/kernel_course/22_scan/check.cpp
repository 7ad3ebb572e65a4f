#include <numeric>
#include <vector>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"22_scan", "kernels"};

CHECK(sums) {
  const int count = 3 * random_odd_size();
  std::vector<Word> input(count), right(count);
  for (Word& word : input) {
    word = random_word();
  }
  std::partial_sum(input.begin(), input.end(), right.begin());
  Word* words = device_words(count);
  Word* spare = device_words(count);
  queue_upload(streams()[0], input, words);
  Call call([&] { scan(streams()[0], words, spare, count); });
  call.finish();
  expect_device_words(words, right);
  expect_parallel(call.accesses(), count);
}
