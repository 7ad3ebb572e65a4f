#include "dependent_launch.hpp"

#include <set>

#include "../checker/shadow.hpp"
#include "../dialect/block.hpp"

extern "C" __thread uint3 gpuless_block;  // blockIdx

namespace gpuless {
namespace {

using Block = std::array<unsigned, 3>;

Block running_block() { return {gpuless_block.x, gpuless_block.y, gpuless_block.z}; }

struct Dependent {
  Clock at_start;
  std::set<Block> synchronized{};
  std::set<Block> triggered{};
  bool waits_before_trigger = false;

  [[nodiscard]] bool has_synchronized() const { return synchronized.count(running_block()) != 0; }
};

// By their serial numbers, since blocks that wait for each other run on threads of their own.
struct Running {
  SpinLock lock;
  std::map<std::uint64_t, Dependent> kernels;
};

// Null unless the calling thread is in a dependent launch.
Dependent* own_launch() {
  const std::scoped_lock lock(the<Running>().lock);
  const auto found = the<Running>().kernels.find(self().task.serial);
  return found != the<Running>().kernels.end() ? &found->second : nullptr;
}

Clock known_at_start(const Op& op) {
  Clock known = op.clock;
  for (const auto& earlier : op.after) {
    if (std::find(op.overlapped.begin(), op.overlapped.end(), earlier) == op.overlapped.end()) {
      known.join(earlier->clock);
    }
  }
  for (const auto& kernel : op.overlapped) {
    known.join(kernel->at_trigger);
  }
  return known;
}

// What even the end of the earlier kernels does not order is an ordinary race, and reported as one.
void check_early_access(const Op& op, const Clock& at_start, Range range, Use use) {
  for (const Access& earlier : accesses_to(range)) {
    const bool may_be_running = at_start.of(earlier.actor).seen < earlier.tick &&
                                op.at_trigger.of(earlier.actor).seen >= earlier.tick;
    if (may_be_running && earlier.task.role == Role::kernel &&
        (writes(use) || writes(earlier.use)) && !(is_atomic(use) && is_atomic(earlier.use))) {
      Problem problem{Severity::fault, "race",
                      "Race between a dependent launch and a kernel ahead of it",
                      mentions_of(earlier.use, earlier.site, earlier.task),
                      "The second may start before the first has ended. Call "
                      "cudaGridDependencySynchronize in it, before this access."};
      for (Mention& mention : mentions_of(use, here(), op.task)) {
        problem.mentions.push_back(std::move(mention));
      }
      problem.buffer = any_buffer_at(range.begin);
      problem.serials = {earlier.task.serial, op.task.serial};
      report(problem);
    }
  }
}

}  // namespace

cudaError_t run_dependent(Op& op, cudaError_t fault) {
  std::unique_lock lock(the<Running>().lock);
  Dependent& dependent = the<Running>().kernels[op.task.serial] = {known_at_start(op)};
  lock.unlock();
  fault = observed(op.work, [&](Range range, Use use) {
    if (!dependent.has_synchronized()) {
      check_early_access(op, dependent.at_start, range, use);
    }
  })(fault);
  // The next may start once every block has triggered or ended. One that waited first holds it
  // back.
  if (!dependent.waits_before_trigger) {
    op.at_trigger = dependent.at_start;
  }
  lock.lock();
  the<Running>().kernels.erase(op.task.serial);
  return fault;
}

}  // namespace gpuless

using namespace gpuless;

// The block's other threads have their turn first, so that what they do before their own call is
// checked too.
extern "C" void cudaGridDependencySynchronize() {
  const Watching runtime(nullptr);
  Dependent* dependent = own_launch();
  if (dependent != nullptr && !dependent->has_synchronized()) {
    take_turns();
    dependent->synchronized.insert(running_block());
    dependent->waits_before_trigger |= dependent->triggered.count(running_block()) == 0;
  }
}

extern "C" void cudaTriggerProgrammaticLaunchCompletion() {
  const Watching runtime(nullptr);
  if (Dependent* dependent = own_launch()) {
    dependent->triggered.insert(running_block());
  }
}
