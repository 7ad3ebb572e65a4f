// Sets the dispatchers against each other, on the same jobs.
#include "common/lengths.hpp"
#include "dispatchers.hpp"
#include "experiments.hpp"
#include "finished.hpp"

namespace lab {
namespace {

struct Dispatcher {
  const char* name;
  void (*run)(Jobs&);
  Mode mode = Mode::automatic;
};

constexpr Dispatcher kRoundRobin{"round_robin", round_robin};
constexpr Dispatcher kPolling{"polling", polling};
constexpr std::array kDispatchers{
    kRoundRobin,
    Dispatcher{"sync_in_turn", sync_in_turn},
    kPolling,
    Dispatcher{"sleepy_polling", sleepy_polling},
    Dispatcher{"threads", thread_each},
    Dispatcher{"threads_blocking", thread_each, Mode::blocking},
    Dispatcher{"host_functions", host_functions},
    Dispatcher{"epoll", epoll_eventfds},
    Dispatcher{"adaptive", adaptive},
};

// Jobs of 1 ms. If they are uneven, one in ten takes 20 ms. The seed decides their order.
std::vector<Micros> job_lengths(std::size_t count, bool uneven, unsigned seed) {
  std::vector<Micros> lengths;
  for (const double fraction : spread_fractions(count, seed)) {
    lengths.push_back(uneven && fraction < 0.1 ? 20ms : 1ms);
  }
  return lengths;
}

// How close does it come to keeping all four streams busy, and what does that cost the CPU?
void dispatch(Trial& trial, const Dispatcher& dispatcher, const std::vector<Micros>& lengths) {
  const ScopedMode mode(dispatcher.mode);
  Jobs jobs(lengths);
  const CpuMeter meter;
  dispatcher.run(jobs);
  const CpuUse cpu = meter.read();

  require(jobs.output_is_right(), "the jobs' output is wrong");
  trial.set("total_us", cpu.wall);
  trial.set("over_ideal", cpu.wall / jobs.ideal());
  trial.set("cpu_pct", percent(cpu.process, cpu.wall));
}

void draw(Trial& trial, const Dispatcher& dispatcher, const std::vector<Micros>& lengths) {
  Timeline timeline(lengths.size(), 0);
  Jobs jobs(lengths, &timeline);
  timeline.wait("waiting for a stream", static_cast<int>(lengths.size()) - 1,
                [&] { dispatcher.run(jobs); });
  timeline.finish(trial);
}

// Can a thread sleep until the first of four streams is done, and learn which one that was?
void sleep_until_first(Trial& trial) {
  need_async_launches();
  const std::size_t shortest = trial.repetition() % kStreams;
  const Mapped<Stamp> stamps(kStreams);
  const std::array<Stream, kStreams> streams;
  Finished finished;
  for (std::size_t index = 0; index < kStreams; ++index) {
    spin_kernel(streams.at(index), index == shortest ? 30ms : 60ms, &stamps[index]);
    finished.watch(streams.at(index), index);
  }
  const CpuMeter meter;
  const std::size_t first = finished.next();
  const CpuUse cpu = meter.read();
  trial.set("woke_for_first", first == shortest && !stamps[(first + 1) % kStreams].ended());
  trial.set("thread_pct", percent(cpu.thread, cpu.wall));
  trial.set("cpu_pct", percent(cpu.process, cpu.wall));
}

}  // namespace

void add_dispatch(Lab& lab) {
  const std::size_t count = lab.quick() ? 80 : 200;
  auto& dispatches =
      lab.experiment("dispatch",
                     std::to_string(count) +
                         " jobs of 1 ms on four streams; if uneven, one in ten takes 20 ms. "
                         "over_ideal is the time against four streams that are never idle.",
                     {"over_ideal", "total_us", "cpu_pct"});
  // Each repetition has an order of its own, the same for every way. Round-robin's luck varies a
  // lot from one to the next, so it takes more of them.
  dispatches.repetitions = lab.quick() ? lab.repetitions() : lab.repetitions() * 3 / 2;
  for (const bool uneven : {false, true}) {
    for (const Dispatcher& dispatcher : kDispatchers) {
      dispatches.add({{"jobs", uneven ? "uneven" : "even"}, {"way", dispatcher.name}},
                     [=](Trial& trial) {
                       dispatch(trial, dispatcher, job_lengths(count, uneven, trial.repetition()));
                     });
    }
  }

  lab.experiment("first", "Can a thread sleep until the first of four streams is done?",
                 {yes_no("woke_for_first"), "thread_pct", "cpu_pct"})
      .add({}, sleep_until_first);

  auto& timelines =
      lab.experiment("timeline", "The uneven jobs, recorded for a timeline.", {"clock_error_us"});
  timelines.once();
  for (const Dispatcher& dispatcher : {kRoundRobin, kPolling}) {
    timelines.add({{"way", dispatcher.name}},
                  [=](Trial& trial) { draw(trial, dispatcher, job_lengths(count, true, 1)); });
  }
}

}  // namespace lab
