// Which of a launch's blocks runs when.
//
// Blocks run in order, one at a time, so a kernel's results and reports are the same in every run.
// There are two exceptions, and each gives a block a host thread of its own:
// - A block that waits for others stands aside, and the next one starts.
// - A long kernel uses every core for as long as its blocks only read and write without races,
//   since their order then changes nothing. The first that does more calls wait_for_turn().
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "../checker/block_check.hpp"
#include "blocks.hpp"

namespace gpuless {

// A host thread's part in a launch.
struct Worker {
  std::uint64_t block = 0;
  bool has_turn = true;  // No other block is running.
  bool woken = false;
  std::condition_variable wake{};
};

class GridRun {
 public:
  explicit GridRun(const Grid& its_grid);
  cudaError_t run();

  // Each returns when the worker's block is to go on, or has been abandoned.
  void wait_for_turn(Worker& worker) {
    if (!needs_order_.load(std::memory_order_relaxed)) {
      needs_order_ = true;
    }
    if (!worker.has_turn) {
      stand_aside(worker, wanting_turn_);
    }
  }
  void let_others_run(Worker& worker);
  void wait_at_barrier(Worker& worker) { stand_aside(worker, at_barrier_); }

  void add_accesses(const Worker& worker, std::uint64_t count);
  [[nodiscard]] bool needs_order() const { return needs_order_; }

  const Grid& grid;
  const std::shared_ptr<LaunchRecord> record;
  KernelProblems problems;
  const std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  std::atomic<cudaError_t> error = cudaSuccess;

 private:
  using Queue = std::deque<Worker*>;

  void work(bool has_turn);
  bool take_block(Worker& worker);
  void stand_aside(Worker& worker, Queue& queue);
  void pass_turn();
  void start_worker(bool has_turn);

  const Actor& actor_ = self();
  std::optional<Actor> template_;  // The stream's actor, of which each further worker has a copy.
  const std::uint64_t blocks_;
  std::atomic<bool> needs_order_ = false;
  std::atomic<std::uint64_t> accesses_ = 0;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::uint64_t next_ = 0;
  std::uint64_t busiest_ = 0;
  unsigned workers_ = 1;
  unsigned running_ = 1;
  bool uses_cores_ = false;
  Queue wanting_turn_;
  Queue polling_;
  Queue at_barrier_;
};

// A kernel has really advanced.
void count_step();

}  // namespace gpuless
