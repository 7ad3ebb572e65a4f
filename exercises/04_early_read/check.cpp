#include "checks.hpp"
#include "task.hpp"

namespace {
Word g_first = 0;
}

void launch_kernel(cudaStream_t stream, Word* device, std::size_t count) {
  harness::launch_armed_kernel(stream);
  harness::fill_kernel(stream, device, count, g_first);
}

namespace harness {

const Exercise kExercise{"04_early_read", "06_hidden_syncs"};

void run_checks() {
  const std::size_t count = random_odd_size();  // Odd: each first has its own sum.
  Word* device = device_words(count);
  Word* host = pinned_words(count);
  Word sum = 0;
  const Action answer = [&] { sum = sum_of_results(streams()[0], device, host, count); };
  const int patience = rehearse([&] {
    arm_kernel();
    Call(answer).finish();
    expect_one_launch();
  });

  const bool waited = late_twice(patience, [&](int looks) {
    g_first = random_word();
    const Gate unrelated(streams()[1]);
    const Gate kernel = arm_kernel();
    Call call(answer);
    if (!call.reaches([&] { return kernel.started(); }, looks) && !call.returned()) {
      return true;
    }
    if (!call.stays(patience)) {
      returned_early();
    }
    kernel.open();
    const bool late = call.stays(looks);
    call.finish();
    expect_one_launch();
    const Word right = count * g_first + count * (count - 1) / 2;
    if (sum != right) {
      fail("values",
           "Your function waited, but returned %u where the kernel's words add up to %u. Had they "
           "all arrived when it read them?",
           sum, right);
    }
    return late;
  });
  if (waited) {
    waited_for_other_stream();
  }
}

}  // namespace harness
