// What a kernel's threads call, through the dialect's headers and through the checker.
#include <unistd.h>

#include "../checker/hooks.hpp"
#include "block_threads.hpp"
#include "kernel_faults.hpp"

namespace gpuless {
namespace {

BlockThreads& running(const char* call) {
  if (t_block == nullptr) {
    report({Severity::fatal,
            "crash",
            std::string(call) + " is called outside a kernel",
            {{here(), "it is called here"}}});
  }
  return *t_block;
}

const Fiber& meet_warp(std::uint32_t mask, std::uint64_t value, int source, Address code) {
  const Watching runtime(nullptr);
  BlockThreads& block = running("A warp's function");
  block.meet_warp(mask, value, source, code);
  return *block.current;
}

long long passed_ns(const GridRun& run) {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - run.began).count();
}

}  // namespace

const Grid& running_grid() { return t_block->run.grid; }
std::uint64_t running_block() { return t_block->worker.block; }
std::string running_thread() { return t_block->name_of(*t_block->current); }

void abandon_kernel(cudaError_t error) {
  t_block->run.error = error;
  t_block->abandon();
}

void wait_for_turn() { t_block->wait_for_turn(); }
void on_pause(bool advancing) { t_block->pause(advancing); }
void on_poll(bool repeated) { t_block->poll(repeated); }
void on_flag_change() { t_block->note_change(); }

Tally barrier(bool predicate) {
  const Watching runtime(nullptr);
  return running("__syncthreads").barrier(predicate, false, GPULESS_CALLER);
}

bool is_cooperative() { return t_block != nullptr && running_grid().cooperative; }

void grid_barrier() {
  const Watching runtime(nullptr);
  BlockThreads& block = running("A grid's sync");
  if (!is_cooperative()) {
    refuse_grid_barrier();
  }
  block.barrier(false, true, GPULESS_CALLER);
}

void warp_barrier(std::uint32_t mask) { meet_warp(mask, 0, kNoLane, GPULESS_CALLER); }

std::uint64_t value_of_lane(std::uint32_t mask, std::uint64_t value, unsigned source) {
  return meet_warp(mask, value, static_cast<int>(source % kWarp), GPULESS_CALLER).value;
}

const Exchanged& exchange(std::uint32_t mask, std::uint64_t value) {
  return meet_warp(mask, value, kEveryLane, GPULESS_CALLER).exchanged;
}

unsigned lane() { return t_block != nullptr ? t_block->current->check.number % kWarp : 0; }

void take_turns() {
  if (t_block != nullptr) {
    const Watching runtime(nullptr);
    t_block->take_turns();
  }
}

void fence(Scope scope) {
  const Watching runtime(nullptr);
  BlockThreads& block = running("A fence");
  block.check.order.fence(block.current->check, scope);
  BlockCheck::forget_known_reads();
}

void before_atomic(const volatile void* at, std::size_t length, Scope scope, Atomic kind) {
  const Watching runtime(nullptr);
  BlockThreads& block = running("An atomic function");
  if (address_of(at) % length != 0) {
    refuse_misaligned(address_of(at), length);
  }
  block.check.atomic({address_of(at), length}, scope, kind, GPULESS_CALLER);
}

// A thread that spins on a lock must let the holder run.
void after_atomic(const volatile void* at, bool changed) {
  const Watching runtime(nullptr);
  const bool spins = !changed && t_block->check.poll(address_of(at));
  if (changed) {
    t_block->note_change();
  } else if (spins) {
    t_block->poll(true);
  }
  // This tells a hang from slow work. Nothing is released at that address, so it gives no order.
  self().polled_at = spins ? address_of(t_block) : 0;
}

// On a GPU all threads pass the same time at once. Here they run in turn, so each starts at the
// kernel's beginning, and then catches up with the host's clock.
long long nanoseconds() {
  const Watching runtime(nullptr);
  const BlockThreads& block = running("clock64");
  long long& time_ns = block.current->time_ns;
  const long long before_ns = passed_ns(block.run);
  if (time_ns > 1 && time_ns > before_ns - 2000 && before_ns > 1'000'000) {
    usleep(std::min(before_ns / 50'000, 2000LL));  // Passing time costs a GPU's host no core.
  }
  time_ns = time_ns == 0 ? 1 : std::max(time_ns + 1, passed_ns(block.run));
  return std::chrono::nanoseconds(block.run.began.time_since_epoch()).count() + time_ns;
}

void sleep_nanoseconds(unsigned length) {
  const Watching runtime(nullptr);
  BlockThreads& block = running("__nanosleep");
  block.current->time_ns += length;
  if (const long long early_ns = block.current->time_ns - passed_ns(block.run); early_ns > 0) {
    usleep(early_ns / 1000);
  }
  block.take_turns();
}

}  // namespace gpuless
