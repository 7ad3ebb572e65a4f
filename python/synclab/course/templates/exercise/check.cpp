// Calls the answer, and looks at its results. A race, a misuse of CUDA or an error that nobody
// checked fails it without a line here.
#include <numeric>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

// This folder's name, and the lesson to which a failure points, or "".
const Exercise harness::kExercise{"NN_name", "06_hidden_syncs"};

static void try_length(int count) {
  const Word first = random_word(), factor = random_between(2, 99);  // Each student's differ.
  Word* words = pinned_words(count);
  std::iota(words, words + count, first);
  Call call([&] {
    scale_words(streams()[0], words, device_words(count), count, factor);
    caller_reads(words, count * sizeof(Word));  // Names what must be ready when it returns.
  });
  call.finish();  // Waits for the answer, and for all that it has queued.
  expect_words(words, count, [&](std::size_t i) { return (first + i) * factor; });
  expect_parallel(call.accesses(), count);  // Fails a serial kernel, and a loop on the CPU.
}

// Each CHECK is marked by itself. course.toml can give it points, or hide it from the students.

CHECK(whole_blocks) { try_length(8192); }

CHECK(any_length) { try_length(7 * random_odd_size()); }
