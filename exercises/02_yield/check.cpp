#include "checks.hpp"
#include "task.hpp"

void launch_kernel(cudaStream_t stream) { harness::launch_armed_kernel(stream); }

namespace harness {

const Exercise kExercise{"02_yield", "02_schedule_modes"};

void run_checks() {
  need_visible_sleep();
  const Action answer = [] { run_kernel(streams()[0]); };
  const int patience = rehearse([&] {
    arm_kernel();
    Call(answer).finish();
    expect_one_launch();
  });

  const Gate kernel = arm_kernel();
  Call call(answer);
  call.reaches([&] { return kernel.started(); });
  call.stays(patience);
  call.lasts(kLongWaitMs);
  const bool slept = call.sleeps();
  if (call.returned()) {
    returned_early();
  }
  if (!slept) {
    stayed_awake();
  }
  call.finish();
  expect_one_launch();
}

}  // namespace harness
