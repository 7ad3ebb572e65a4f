// Which of a launch's accesses come before those of a block's running thread.
//
// Barriers give order by time alone: a stamp of this block from before its last barrier is ordered.
// A fence collects all that its thread knows, an atomic or a volatile write after it leaves that
// at the address, and whoever reads there next, within the scope of both, learns it.
#pragma once

#include "../dialect/block.hpp"
#include "launch_record.hpp"

namespace gpuless {

// What passes from thread to thread at a barrier.
struct Learnt {
  Knowledge acquired = 0;
  std::array<Knowledge, 3> fenced{};  // By Scope: what a flag would now pass on.

  bool operator==(const Learnt& other) const {
    return acquired == other.acquired && fenced[0] == other.fenced[0] &&
           fenced[1] == other.fenced[1] && fenced[2] == other.fenced[2];
  }
};

struct ThreadOrder {
  unsigned number = 0;  // Within the block.
  Learnt learnt;

  // Its last read of a flag. A loop reads many times, so only the last is added to `learnt`.
  struct Polled {
    Address at = 0;
    Scope scope = Scope::block;
    Knowledge of_block = 0;
    Knowledge of_device = 0;
  } polled;
  std::pair<Address, Knowledge> released{};

  // After meetings of a part of its warp: for [is_read][lane], the stamps below this are ordered.
  bool has_lanes = false;
  Stamp lanes[2][32];
};

class BlockOrder {
 public:
  BlockOrder(LaunchRecord& launch, unsigned threads)
      : launch_(launch), layout_(launch.layout), threads_(threads) {}

  void begin_block(std::uint64_t block);
  static void begin_thread(ThreadOrder& thread, unsigned number);

  [[nodiscard]] Stamp now() const { return now_; }

  // By the thread's own course, or by barriers.
  [[nodiscard]] bool is_plainly_before(Stamp earlier, const ThreadOrder& thread) const {
    const Stamp age = earlier - start_;
    if (age < barrier_age_) {
      return true;
    }
    if (age >= layout_.span()) {
      return layout_.time_of(earlier) < grid_time_;
    }
    const unsigned other = thread_of(earlier);
    if (other == thread.number || other / 32 != thread.number / 32) {
      return other == thread.number;
    }
    const int read = is_read(act_of(earlier)) ? 1 : 0;
    return earlier < warps_[other / 32][read] ||
           (thread.has_lanes && earlier < thread.lanes[read][other % 32]);
  }

  // Whether it is from before this block's last barrier. No access at all counts too.
  [[nodiscard]] bool is_before_all(Stamp earlier) const {
    return earlier == 0 || earlier - start_ < barrier_age_;
  }

  // All that the thread has learnt through flags.
  Knowledge knowledge_of(ThreadOrder& thread);

  // A thread that ends arrives too, for every later barrier.
  void arrive(ThreadOrder& thread) {
    if (thread.polled.at != 0) {
      knowledge_of(thread);
    }
    if (!(thread.learnt == departing_)) {
      merge(arrived_, thread.learnt);
    }
  }
  void open_barrier();
  void depart(ThreadOrder& thread) const { thread.learnt = departing_; }

  // These come between the last arrival and open_barrier(), and the grid's blocks meet between
  // them.
  void arrive_at_grid();
  void depart_from_grid();

  // The lanes of `mask` meet: those in `lanes`, which is null for the ones that have ended. A
  // shuffle or a vote waits for earlier reads, but only __syncwarp orders writes.
  void meet(ThreadOrder* const (&lanes)[32], unsigned warp, std::uint32_t mask, bool orders_writes);

  void fence(ThreadOrder& thread, Scope scope);
  void release(ThreadOrder& thread, Address at, Scope scope);
  void acquire(ThreadOrder& thread, Address at, Scope scope);

 private:
  void tick();
  void merge(Learnt& into, const Learnt& other);

  LaunchRecord& launch_;
  StampLayout layout_;
  unsigned threads_;
  Stamp start_ = 0;
  Stamp now_ = 0;
  Stamp barrier_age_ = 0;
  Stamp grid_time_ = 0;
  Stamp warps_[32][2]{};  // As ThreadOrder::lanes, for meetings of a whole warp.
  Learnt arrived_;
  Learnt departing_;
  Knowledge before_barrier_ = 0;  // Made for the first fence after it.
  std::unordered_map<Address, Knowledge> released_;
};

}  // namespace gpuless
