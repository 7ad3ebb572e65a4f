#include "checks.hpp"
#include "task.hpp"

namespace {

Word* g_state = nullptr;
Word g_key = 0;
std::atomic<int> g_issued = 0;

Word key_of(int step) { return g_key + static_cast<Word>(step * step); }

}  // namespace

// The first step is the one that the checks hold up.
void launch_step(cudaStream_t stream, int step) {
  if (g_issued == 0) {
    harness::launch_armed_kernel(stream);
  }
  harness::mix_kernel(stream, g_state, 1, key_of(step));
  ++g_issued;
}

namespace harness {

const Exercise kExercise{"09_many_launches", "05_launch_overhead"};

void run_checks() {
  cudaStream_t stream = streams()[0];
  g_state = pinned_words(1);
  int steps = 2;  // Few for the rehearsal, in which each may wait for its turn on a shared GPU.
  const Action answer = [&] {
    run_steps(stream, steps);
    if (g_issued != steps) {
      fail("launches", "Your function launched %d of %d steps.", g_issued.load(), steps);
    }
    caller_reads(g_state, sizeof(Word));
  };
  const int patience = rehearse([&] {
    g_issued = 0;
    arm_kernel();
    Call(answer).finish();
  });

  steps = 200;  // The most that the task allows, so that no batch of fewer passes by luck.
  g_issued = 0;
  g_key = random_word();
  Word right = *g_state = random_word();
  const Gate first_step = arm_kernel();
  Call call(answer);
  // Each step that is issued renews the patience, so only a real stop runs it out.
  for (int issued = 0; issued < steps; issued = g_issued) {
    if (!call.reaches([&] { return g_issued > issued; }, patience + 250)) {
      fail("queued",
           "With the first step still running, your function had issued %d of %d steps, and went "
           "no further. The GPU then idles after a step, until the host sends the next.",
           issued, steps);
    }
  }
  call.reaches([&] { return first_step.started(); });
  if (!call.stays(patience)) {
    returned_early();
  }
  call.finish();
  for (int step = 0; step < steps; ++step) {
    right = mixed(right, key_of(step));
  }
  if (*g_state != right) {
    fail("values", "The simulation ended in state %u. Its %d steps, in order, end in %u.", *g_state,
         steps, right);
  }
}

}  // namespace harness
