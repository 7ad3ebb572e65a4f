#include <vector>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"21_histogram", "kernels"};

CHECK(counts) {
  const int count = 7 * random_odd_size();
  std::vector<unsigned char> bytes(count);
  std::vector<Word> right(256), bins(256);
  for (unsigned char& byte : bytes) {
    byte = random_between(0, 255);
    ++right[byte];
  }
  Call call([&] {
    histogram(bytes.data(), count, bins.data());
    caller_reads(bins.data(), bins.size() * sizeof(Word));
  });
  call.finish();
  expect_words(bins.data(), bins.size(), [&](std::size_t i) { return right[i]; });
  expect_parallel(call.accesses(), count);
}
