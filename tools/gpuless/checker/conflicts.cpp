// Names a conflict between two accesses, and says what would cure it.
#include <utility>

#include "history.hpp"
#include "problems.hpp"
#include "unset.hpp"

namespace gpuless {
namespace {

const char* verb(Use use) {
  switch (use) {
    case Use::allocate:
      return "allocates it";
    case Use::free:
      return "frees it";
    case Use::leave:
      return "returns from the function that owns it";
    default:
      return writes(use) ? "writes it" : "reads it";
  }
}

std::string missing_wait(const Task& first, const Task& second) {
  const std::string stream = name_of(first.lane);
  if (second.role == Role::host) {
    return "Make " + name_of(second.lane) + " wait for " + stream +
           " between these two uses. Call cudaStreamSynchronize on that stream, or "
           "cudaDeviceSynchronize, or cudaEventSynchronize on an event that follows the GPU's use.";
  }
  if (first.lane == second.lane) {
    return "Join the graph's two branches: in the capture, record an event after the first, and "
           "give it to cudaStreamWaitEvent before the second.";
  }
  return "Make " + name_of(second.lane) + " wait for " + stream + ": cudaEventRecord in " + stream +
         " after the first, and cudaStreamWaitEvent before the second. Or give each its own "
         "buffer.";
}

}  // namespace

std::vector<Mention> mentions_of(Use use, Site site, const Task& task) {
  const std::string lane = name_of(task.lane);
  std::vector<Mention> mentions;
  if (task.role == Role::host) {
    mentions = {{site, (*task.name != 0 ? task.name : lane) + " " + verb(use)}};
  } else if (task.role == Role::other_work || site == task.site) {
    const std::string kind = task.role == Role::kernel ? "the kernel " : "";
    mentions = {{site, kind + task.name + " " + verb(use) + ", in " + lane}};
  } else if (task.role == Role::kernel) {
    mentions = {{site, std::string("the kernel ") + task.name + " " + verb(use)},
                {task.site, "which is launched here, in " + lane}};
  } else {
    mentions = {{site, std::string("a host function ") + verb(use)},
                {task.site, "which is queued here, in " + lane}};
  }
  if (task.graph_launch != 0) {
    mentions.push_back({task.graph_launch, "as part of the graph that is launched here"});
  }
  return mentions;
}

void report(const Conflict& conflict) {
  // The order is the program's, and not this run's.
  const auto rank = [](const Access& access) {
    return access.task.role == Role::host ? UINT64_MAX : access.task.serial;
  };
  const bool swapped = rank(conflict.earlier) > rank(conflict.later);
  const Access& first = swapped ? conflict.later : conflict.earlier;
  const Access& second = swapped ? conflict.earlier : conflict.later;
  const auto either = [&](Use use) { return first.use == use || second.use == use; };

  Problem problem{Severity::fault, "race", "", mentions_of(first.use, first.site, first.task)};
  for (Mention& mention : mentions_of(second.use, second.site, second.task)) {
    problem.mentions.push_back(std::move(mention));
  }
  problem.title = first.task.lane == second.task.lane ? "Race between two branches of a graph"
                                                      : "Race between " + name_of(first.task.lane) +
                                                            " and " + name_of(second.task.lane);
  problem.fix = missing_wait(first.task, second.task);
  problem.buffer = any_buffer_at(conflict.at);
  problem.serials = {first.task.serial, second.task.serial};

  const bool seen = conflict.known.seen >= conflict.earlier.tick;
  if (either(Use::staged_read) || (seen && conflict.earlier.use != Use::free)) {
    problem.severity = Severity::warning;
    problem.kind = "unpromised_wait";
    problem.title = "An order that an H100 keeps, and CUDA does not promise";
    if (either(Use::staged_read)) {
      problem.title += ": the copy need not have read its source when the call returns";
    } else {
      problem.mentions.push_back({conflict.known.seen_by, "this waits, and need not"});
    }
  } else if (either(Use::leave)) {
    problem.kind = "dead_frame";
    problem.title = "Queued work uses a local variable of a function that may have returned";
    problem.fix = "Keep the data alive until the work has run: wait for " +
                  name_of(first.task.lane) +
                  " before the return, or put it on the heap for the host function to free.";
    // Its next step could overwrite a frame that is in use.
    problem.severity = swapped ? Severity::fatal : Severity::fault;
  } else if (either(Use::free)) {
    problem.kind = "use_after_free";
    problem.title = "Memory is used when it may have been freed";
    if (seen || first.use == Use::free) {
      problem.fix = "Free it after its last use, and make the free wait for that use.";
    }
  } else if (first.task.role == Role::kernel && conflict.has_flag) {
    problem.fix =
        "The kernel's flag covers only what the thread that set it had done, or waited "
        "for at a barrier, before its fence. " +
        problem.fix;
  }
  if (problem.severity != Severity::warning) {
    note_race_in(problem.buffer);
  }
  report(problem);
}

}  // namespace gpuless
