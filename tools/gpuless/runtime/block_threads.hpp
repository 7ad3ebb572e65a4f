// Runs a block's threads on one host thread. Each runs until it ends, waits or polls.
#pragma once

#include "fibers.hpp"
#include "grid_run.hpp"
#include "limits.hpp"

namespace gpuless {

// It runs one CUDA thread after another, so a block with no barrier needs only one. It lies at the
// top of its own stack, because the user's code reads `exchanged`.
struct Fiber {
  Context context;
  Range stack;
  uint3 index;
  long long time_ns;  // Since the kernel began, as this thread sees it.
  std::uint32_t mask;
  int source;  // The lane whose value it waits for, kEveryLane or kNoLane.
  std::uint64_t value;
  std::uint64_t place;  // Of the call that it waits in, as a key for here().
  Frames frames;
  ThreadCheck check;
  Exchanged exchanged;
};

inline constexpr int kEveryLane = -1;
inline constexpr int kNoLane = -2;

class BlockThreads {
 public:
  BlockThreads(GridRun& its_run, Worker& its_worker);
  BlockThreads(const BlockThreads&) = delete;
  BlockThreads& operator=(const BlockThreads&) = delete;
  ~BlockThreads();

  void run_block();

  // The running thread calls these. `code` is the instruction that called the runtime.
  Tally barrier(bool predicate, bool of_grid, Address code);
  void meet_warp(std::uint32_t mask, std::uint64_t value, int source, Address code);
  void take_turns();
  void poll(bool repeated);
  void pause(bool advancing);
  void wait_for_turn();
  void note_change() { idle_polls_ = 0; }
  [[noreturn]] void abandon();

  [[nodiscard]] std::string name_of(const Fiber& fiber) const;

  GridRun& run;
  Worker& worker;
  Fiber* current = nullptr;

 private:
  const SharedRange dynamic_;

 public:
  BlockCheck check;

 private:
  struct Warp {
    std::uint32_t alive;
    std::uint32_t waiting;
    Fiber* fibers[kWarp];
  };

  static void work();
  void run_thread();
  Fiber& idle_fiber();
  void make_ready(Fiber& fiber) { ready_[ready_end_++ % kMaxThreads] = &fiber; }
  Fiber* next_fiber();
  void suspend();
  void open_barrier();
  void meet(Warp& warp, std::uint32_t mask, bool regardless);
  void meet_stragglers();
  void let_other_blocks_run();
  void note_wait(Address code);
  void report_divergence(const Fiber& one, const Fiber& other, bool of_warp);

  Actor& actor_ = self();
  const unsigned threads_;
  Context home_;
  std::vector<Fiber*> made_;
  std::vector<Fiber*> idle_;
  Fiber* ready_[kMaxThreads];
  unsigned ready_begin_ = 0;
  unsigned ready_end_ = 0;
  std::vector<Fiber*> at_barrier_;
  bool at_grid_barrier_ = false;
  Warp warps_[kMaxThreads / kWarp];
  unsigned begun_ = 0;
  unsigned alive_ = 0;
  unsigned idle_polls_ = 0;  // Since a thread last ended or changed a flag.
  int true_ones_ = 0;
  Tally tally_{};
  std::array<std::uint64_t, 64> places_{};  // Some whose sites are known.
  std::set<std::pair<std::uint64_t, std::uint64_t>> divergences_;
};

// Null unless the calling thread is running a kernel.
extern __thread BlockThreads* t_block;

}  // namespace gpuless
