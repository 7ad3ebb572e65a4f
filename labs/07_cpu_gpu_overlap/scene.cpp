#include "scene.hpp"

#include <algorithm>
#include <deque>

#include "common/cores.hpp"
#include "common/worker.hpp"

namespace lab {
namespace {

int physical_core(int number) {
  const std::vector<int> cores = separate_cores();
  if (number >= std::ssize(cores)) {
    throw Skip("this needs two physical cores, and the process may use only one");
  }
  return cores.at(number);
}

class Waiter {
 public:
  Waiter(int core, const std::vector<Micros>& kernels)
      : log(kernels.size()),
        thread(core, [this] { warm_up(); }, [this, kernels] { drive(kernels); }) {}

  WakeLog log;
  Stream stream;
  PlacedThread thread;

 private:
  void warm_up() const {
    empty_kernel(stream);
    CUDA_CHECK(cudaStreamSynchronize(stream));
  }

  void drive(const std::vector<Micros>& kernels) {
    for (const Micros kernel : kernels) {
      spin_kernel(stream, kernel, log.launching());
      CUDA_CHECK(cudaStreamSynchronize(stream));
      log.woke();
    }
  }
};

// A busy core makes most wake-ups prompt and a few very late, so the mean is recorded too.
void record_wake_ups(Trial& trial, const std::deque<Waiter>& waiters, const GpuClock& clock) {
  constexpr std::size_t kMaxSamples = 64;
  std::vector<Micros> delays;
  for (const Waiter& waiter : waiters) {
    const std::vector<Micros> own = waiter.log.wake_ups(clock);
    delays.insert(delays.end(), own.begin(), own.end());
  }
  Micros sum{};
  const std::size_t stride = (delays.size() + kMaxSamples - 1) / kMaxSamples;
  for (std::size_t i = 0; i < delays.size(); ++i) {
    sum += delays[i];
    if (i % stride == 0) {
      trial.sample("wake_us", delays[i]);
    }
  }
  trial.set("mean_wake_us", sum / delays.size());
}

}  // namespace

void play(Trial& trial, const Scene& scene) {
  need_prompt_gpu(scene.kernels.size());
  const ScopedMode mode(scene.mode);
  std::deque<Waiter> waiters;
  std::deque<Worker> workers;
  for (const int core : scene.waiters) {
    waiters.emplace_back(physical_core(core), scene.kernels);
  }
  for (const int core : scene.workers) {
    workers.emplace_back(physical_core(core), scene.work.value_or(kWaitLimit));
  }

  const ClockFix before = fix_clocks();
  for (Worker& worker : workers) {
    worker.go();
  }
  for (Waiter& waiter : waiters) {
    waiter.thread.go();
  }
  for (Waiter& waiter : waiters) {
    waiter.thread.join();
  }
  if (!scene.work) {
    std::for_each(workers.begin(), workers.end(), std::mem_fn(&Worker::stop));
  }
  double kept = 0;
  for (Worker& worker : workers) {
    kept += worker.kept_pct() / static_cast<double>(workers.size());
  }

  trial.set("kept_pct", kept);
  if (!waiters.empty()) {
    record_wake_ups(trial, waiters, GpuClock(before, fix_clocks()));
  }
}

}  // namespace lab
