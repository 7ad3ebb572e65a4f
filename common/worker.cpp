#include "common/worker.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>

#include "common/cores.hpp"
#include "common/trial.hpp"

namespace lab {
namespace {

// Each step needs the one before and touches no memory, so caches do not change its speed.
void one_unit() {
  std::uint64_t value = 1;
  for (int step = 0; step < 5000; ++step) {
    value = value * 6364136223846793005U + 1;
    benchmark::DoNotOptimize(value);
  }
}

// A median over short spells, which holds even if the thread was interrupted in some of them.
Micros unit_time(void (*unit)()) {
  std::vector<Micros> times(101);
  std::generate(times.begin(), times.end(), [&] { return time_of(unit); });
  return median(times);
}

}  // namespace

PlacedThread::PlacedThread(int core, std::function<void()> prepare, std::function<void()> body) {
  std::promise<void> placed;
  std::future<void> ready = placed.get_future();
  done_ = std::async(std::launch::async,
                     [core, prepare = std::move(prepare), body = std::move(body),
                      placed = std::move(placed), start = start_.get_future()]() mutable {
                       // If this throws, `placed` goes with it, and join() reports why.
                       std::promise<void> announce = std::move(placed);
                       const OnCore on_core(core);
                       prepare();
                       announce.set_value();
                       if (start.get()) {
                         body();
                       }
                     });
  ready.wait();
}

PlacedThread::~PlacedThread() {
  if (!started_) {
    start_.set_value(false);
  }
}

void PlacedThread::go() {
  started_ = true;
  start_.set_value(true);
}

Worker::Worker(int core, Micros work) : Worker(core, work, one_unit) {}

Worker::Worker(int core, Micros work, void (*unit)())
    : thread_(
          core, [this, unit] { unit_ = unit_time(unit); },
          [this, work, unit] {
            const auto wanted = static_cast<long>(work / unit_);
            const Instant begin = now();
            long done = 0;
            do {
              unit();
            } while (++done < wanted && !stopped_);
            kept_pct_ = percent(done * unit_, now() - begin);
          }) {}

double Worker::kept_pct() {
  thread_.join();
  return kept_pct_;
}

}  // namespace lab
