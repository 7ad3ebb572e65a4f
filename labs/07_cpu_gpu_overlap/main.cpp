#include "common/lengths.hpp"
#include "scene.hpp"

namespace lab {
namespace {

Body playing(const Scene& scene) {
  return [scene](Trial& trial) { play(trial, scene); };
}

// From `shortest` to twice that. Kernels of one length would fall into step with the scheduler's
// tick, and show only one of the delays that it can cause.
std::vector<Micros> spread_from(Micros shortest, long count) {
  std::vector<Micros> lengths;
  for (const double fraction : spread_fractions(count, 1)) {
    lengths.push_back(shortest * (1 + fraction));
  }
  return lengths;
}

const char* sharing(int waiter_core) { return waiter_core == 0 ? "shared" : "separate"; }

// "GPU and CPU don't run in (pure) parallel ?": does the kernel's length slow a CPU worker?
void add_thread_d(Lab& lab) {
  auto& loads = lab.experiment(
      "thread_d",
      "A worker has a fixed task. Another thread waits for each of many light (1 us) or heavy (50 "
      "us) "
      "kernels, or for the heavy ones fused into one. What % of its speed does the worker keep?",
      {"kept_pct"});
  auto& control =
      lab.experiment("alone", "Does a worker with no neighbour read as 100%?", {"kept_pct"});
  control.repetitions = 3 * lab.repetitions();  // Most of the lab's claims rest on it.
  loads.as_grid().also_records({"wake_us", "mean_wake_us"});

  const long launches = lab.quick() ? 400 : 1000;
  const Micros work = launches * 25us;
  struct Load {
    const char* name;
    Micros kernel;
    long launches;
  };
  for (const int core : {0, 1}) {
    for (const Load& load : {Load{"light", 1us, launches}, Load{"heavy", 50us, launches},
                             Load{"fused", launches * 50us, 1}}) {
      for (const Mode mode : kModes) {
        loads.add({{"core", sharing(core)}, {"load", load.name}, {"mode", name(mode)}},
                  playing({mode, {0}, {core}, std::vector(load.launches, load.kernel), work}));
      }
    }
  }
  control.add({}, playing({Mode::automatic, {0}, {}, {}, work}));
}

// What the worker keeps, against how late the waiter resumes.
void add_trade(Lab& lab) {
  auto& trade = lab.experiment("trade",
                               "One worker and one waiter. The long kernels last from 10 to 20 ms. "
                               "What does each mode do to each thread?",
                               {"kept_pct", "wake_us", "mean_wake_us", tail("wake_us")});
  for (const int core : {0, 1}) {
    for (const Micros kernel : {Micros(100us), Micros(10ms)}) {
      for (const Mode mode : {Mode::spin, Mode::yield, Mode::blocking}) {
        // Beside a worker, each wait under Yield lasts a whole time slice.
        const long short_ones = core == 0 && mode == Mode::yield ? 20 : 250;
        const long launches = std::max(3L, lab.count(kernel < 1ms ? short_ones : 4));
        trade.add(
            {{"core", sharing(core)}, {"kernel_us", kernel}, {"mode", name(mode)}},
            playing({mode,
                     {0},
                     {core},
                     kernel < 1ms ? std::vector(launches, kernel) : spread_from(kernel, launches),
                     {}}));
      }
    }
  }
}

// "CPU load when kernel is running why 100%?": two workers on two cores, and threads that only
// wait.
void add_thread_b(Lab& lab) {
  auto& crowd = lab.experiment(
      "thread_b", "Two workers on two cores, beside 1 to 4 threads that wait for long kernels.",
      {"kept_pct", "mean_wake_us"});
  crowd.as_grid().also_records({"wake_us"});
  for (const Mode mode : kModes) {
    std::vector<int> waiters;
    for (int count = 1; count <= 4; ++count) {
      waiters.push_back((count - 1) % 2);
      crowd.add({{"mode", name(mode)}, {"waiters", count}},
                playing({mode, {0, 1}, waiters, spread_from(10ms, 2), {}}));
    }
  }
}

// One thread, a 10 ms kernel and 10 ms of CPU work. Does the order of the calls matter?
void launch_and_compute(Trial& trial, bool overlapped) {
  const Buffer device(Memory::device, 4 * KiB);
  const Buffer host(Memory::pageable, 4 * KiB);
  fill_device(device.words(), 0);
  Timeline timeline(1, 0);
  const auto copy_back = [&] {
    CUDA_CHECK(cudaMemcpy(host.data(), device.data(), host.bytes(), cudaMemcpyDeviceToHost));
  };

  const Instant begin = now();
  timeline.call("launch", 0, [&] {
    increment_kernel(nullptr, 10ms, device.data(), device.data(), device.words().size(),
                     timeline.kernel("stream", 0));
  });
  if (overlapped) {
    timeline.compute(10ms);
    timeline.wait("cudaMemcpy", 0, copy_back);
  } else {
    timeline.wait("cudaMemcpy", 0, copy_back);
    timeline.compute(10ms);
  }
  trial.set("total_us", now() - begin);

  require(host_holds(host.words(), 1), "the program did not get the kernel's result");
  timeline.finish(trial);
}

void define(Lab& lab) {
  add_thread_d(lab);
  add_trade(lab);
  add_thread_b(lab);
  auto& overlap = lab.experiment("overlap", "A 10 ms kernel and 10 ms of CPU work, in two orders.",
                                 {"total_us"});
  overlap.also_records({"clock_error_us"});
  for (const bool overlapped : {false, true}) {
    overlap.add({{"order", overlapped ? "launch_compute_copy" : "launch_copy_compute"}},
                [=](Trial& trial) { launch_and_compute(trial, overlapped); });
  }
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "07_cpu_gpu_overlap",
                      "What does a thread that waits for the GPU take from one that computes?",
                      lab::define);
}
