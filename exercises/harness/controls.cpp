// Experiments with a known outcome. Where one comes out wrong, the same experiment proves nothing
// of an answer.
#include <sched.h>

#include "checks.hpp"

namespace harness {
namespace {

bool seen_asleep(void (*pause)()) {
  std::atomic<bool> stop = false;
  Call call([&] {
    while (!stop) {
      pause();
    }
  });
  call.stays(2);
  const bool asleep = call.sleeps(7);
  stop = true;
  return asleep;
}

}  // namespace

void need_async_launches() {
  const Control control;
  cudaStream_t stream = streams()[0];
  const bool launches_wait = late_twice(0, [&](int looks) {
    const Gate gate;
    return Call([&] { gate.queue(stream); }).stays(looks);
  });
  if (launches_wait) {
    inconclusive("async_launches",
                 "Launches wait for their kernels here: unset CUDA_LAUNCH_BLOCKING, and use no "
                 "profiler.");
  }
}

// Each stream copies in, is held, and has a copy out queued. All must get as far as their gates.
void need_independent_streams() {
  const Control control;
  constexpr std::size_t kWords = 256;
  Word* host = pinned_words(streams().size() * kWords);
  Word* device = device_words(streams().size() * kWords);
  const bool in_turn = late_twice(0, [&](int looks) {
    const std::array<Gate, Streams().size()> gates;
    Call call([&] {
      for (std::size_t i = 0; i < gates.size(); ++i) {
        const std::size_t at = i * kWords;
        const std::size_t bytes = kWords * sizeof(Word);
        cudaMemcpyAsync(device + at, host + at, bytes, cudaMemcpyHostToDevice, streams()[i]);
        gates[i].queue(streams()[i]);
        cudaMemcpyAsync(host + at, device + at, bytes, cudaMemcpyDeviceToHost, streams()[i]);
      }
      cudaDeviceSynchronize();
    });
    for (const Gate& gate : gates) {
      if (!call.reaches([&] { return gate.started(); }, looks)) {
        return true;
      }
    }
    return false;
  });
  if (in_turn) {
    inconclusive("independent_streams",
                 "Streams wait for one another here, as with CUDA_DEVICE_MAX_CONNECTIONS=1.");
  }
}

void need_visible_sleep() {
  const Control control;
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (seen_asleep([] { sleep_ms(1); }) && !seen_asleep([] { sched_yield(); })) {
      return;
    }
  }
  inconclusive("visible_sleep", "The checks could not tell a sleeping thread from a busy one.");
}

}  // namespace harness
