// Puts each suspect behind a gate in another stream, and sees whether it returns.
#include "common/child.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

std::vector<Suspect> suspects_with(bool per_thread) {
  return per_thread ? suspects_with_per_thread_stream() : suspects_with_legacy_stream();
}

void interrogate(Trial& trial, bool per_thread, int index, int busy_flags) {
  need_async_launches();
  const Suspect suspect = suspects_with(per_thread).at(index);
  const Stream busy(busy_flags);
  record_blocked(trial, busy,
                 suspect.once_a_process
                     ? ask_child({static_cast<int>(per_thread), index, busy_flags}).at(0) != 0
                     : blocks(busy, suspect.probe));
}

}  // namespace

// There can be no rehearsal and no second try, so the one try gets a long deadline.
std::vector<double> interrogate_in_child(const std::vector<int>& arguments) {
  load_kernels();
  const Stream busy(arguments.at(2));
  Attempt attempt(busy, 200ms);
  suspects_with(arguments.at(0) != 0).at(arguments.at(1)).probe(attempt);
  return {attempt.late() ? 1.0 : 0.0};
}

void add_census(Lab& lab) {
  auto& census = lab.experiment(
      "census",
      "Does the call wait for a busy stream that it was not given? The default stream is the "
      "legacy "
      "or the per-thread one, and the busy stream is a blocking or a non-blocking one.",
      {yes_no("blocked")});
  census.as_grid().once().also_records({"control_blocked"});

  for (const bool per_thread : {false, true}) {
    const std::vector<Suspect> suspects = suspects_with(per_thread);
    for (int index = 0; index < std::ssize(suspects); ++index) {
      for (const int flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
        if (lab.quick() && suspects[index].once_a_process && flags == cudaStreamDefault) {
          continue;  // Each takes a process.
        }
        census.add({{"default", per_thread ? "per_thread" : "legacy"},
                    {"call", suspects[index].name},
                    {"busy", flags == cudaStreamDefault ? "blocking" : "non_blocking"}},
                   [=](Trial& trial) { interrogate(trial, per_thread, index, flags); });
      }
    }
  }
}

}  // namespace lab
