// Does a slow host function hold up another stream's work?
#include <atomic>
#include <thread>

#include "experiments.hpp"

namespace lab {
namespace {

constexpr Micros kSlow = 20ms;

struct Flags {
  std::atomic<bool> slow_began, slow_ended, quick_ran, quick_was_late;
};

void slow(void* data) {
  auto& flags = *static_cast<Flags*>(data);
  flags.slow_began = true;
  std::this_thread::sleep_for(kSlow);
  flags.slow_ended = true;
}

void quick(void* data) {
  auto& flags = *static_cast<Flags*>(data);
  flags.quick_was_late = flags.slow_ended.load();
  flags.quick_ran = true;
}

// The other stream's work is queued only once the slow function is under way.
void behind_slow_function(Trial& trial, bool is_function) {
  need_async_launches();
  Flags flags{};
  const Mapped<Stamp> stamp;
  const Stream first(cudaStreamNonBlocking);
  const Stream other(cudaStreamNonBlocking);
  CUDA_CHECK(cudaLaunchHostFunc(first, slow, &flags));
  CUDA_READY(cudaStreamQuery(first));  // Sends a batched launch on its way.
  spin_until("the slow function", [&] { return flags.slow_began.load(); });

  const Instant begin = now();
  if (is_function) {
    CUDA_CHECK(cudaLaunchHostFunc(other, quick, &flags));
  } else {
    spin_kernel(other, 0us, stamp.get());
  }
  CUDA_READY(cudaStreamQuery(other));
  spin_until("the other stream", [&] { return flags.quick_ran || stamp->ended(); });
  trial.set("delay_us", now() - begin);
  trial.set("held_up", is_function ? flags.quick_was_late.load() : flags.slow_ended.load());
}

}  // namespace

void add_host_functions(Lab& lab) {
  auto& behind = lab.experiment(
      "behind", "While one stream's host function takes 20 ms, how soon does another's work run?",
      {yes_no("held_up"), "delay_us"});
  for (const bool is_function : {false, true}) {
    behind.add({{"work", is_function ? "host_function" : "kernel"}},
               [=](Trial& trial) { behind_slow_function(trial, is_function); });
  }
}

}  // namespace lab
