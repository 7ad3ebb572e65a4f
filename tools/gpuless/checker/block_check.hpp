// Checks the accesses of one block after another, on the host thread that runs them.
// Call it with t_watched null.
#pragma once

#include "block_order.hpp"
#include "kernel_problems.hpp"

namespace gpuless {

class BlockCheck;

struct SharedWindow {
  Range range;
  // For each word: the token, if another read can tell nothing new until threads next synchronize.
  std::uint32_t* known_reads;
};

// What the hooks look at first. Outside a kernel, its ranges are empty.
struct FastPath {
  SharedWindow windows[2];  // The thread-local variables, and dynamic shared memory.
  Range stack;
  std::uint32_t token;
  int budget;  // Accesses until the block next pauses.
  BlockCheck* block;
};
extern __thread FastPath t_fast;

struct SharedRange {
  std::string name;  // Such as "the shared variable tile".
  Range range;
};

struct ThreadHabits {
  std::uint64_t accesses = 0;
  std::uint64_t stores = 0;     // A bit for each place at which it has written, modulo 64.
  Address polls[2]{};           // The last two addresses that it has polled.
  Address ticket = 0;           // The counter that it may have been the last to add to.
  unsigned volatile_write = 0;  // One more than the place of its last.
  bool read_flag = false;       // It has polled, or tried a lock.
  bool read_volatile = false;
  struct {
    Address at = 0;
    unsigned place = 0;
  } read;  // Its last that was volatile, or met another thread's write.
};

struct ThreadCheck : ThreadHabits, ThreadOrder {};

class BlockCheck {
 public:
  BlockCheck(LaunchRecord& launch, KernelProblems& problems,
             const std::vector<SharedRange>& variables, const SharedRange& dynamic);
  BlockCheck(const BlockCheck&) = delete;
  BlockCheck& operator=(const BlockCheck&) = delete;
  ~BlockCheck();

  void begin_block(std::uint64_t block);
  void begin_thread(unsigned number);
  void end_thread();

  // The running thread stops, and this one goes on. Either may be null.
  void switch_to(ThreadCheck* thread, Range stack) {
    finish_write();
    count();
    thread_ = thread;
    t_fast.stack = stack;
  }

  void read(Range range, Address code);
  void write(Range range, Address code);
  void volatile_access(Range range, bool write, Address code);
  void atomic(Range range, Scope scope, Atomic kind, Address code);
  void standard_atomic(Range range, bool write, Address code);  // Such as std::atomic's.

  // The thread read a flag, and changed nothing. Returns whether it has just done so before.
  bool poll(Address at);

  // Whoever changes the order calls this after it.
  static void forget_known_reads() { ++t_fast.token; }
  void arrive() {
    arriving_stores_ |= thread_->stores;
    block_ticket_ = thread_->ticket != 0 ? thread_->ticket : block_ticket_;
    order.arrive(*thread_);
  }
  void open_barrier();

  Clock clock_of_thread();
  KernelProblems& problems() { return problems_; }
  std::uint64_t take_accesses();

  BlockOrder order;
  std::uint64_t busiest = 0;  // The most accesses that one thread has made.

 private:
  static constexpr int kBudget = 65536;

  // What is known of a place.
  struct Entry {
    std::uint64_t key = 0;
    Region* region = nullptr;  // The last that it used.
    std::uint32_t access = 0;  // Its number in the streams' histories.
    unsigned place = 0;
  };

  // An earlier access that no barrier orders, and what its bytes held when the later one came.
  struct Suspect {
    Stamp earlier;
    Range bytes;
    std::uint64_t value;
  };

  template <Act kAct>
  Entry check(Range range, Address code, bool reads_value = is_read(kAct));
  template <Act kAct>
  bool check_quickly(Region& region, Range range, Stamp stamp);
  template <Act kAct>
  bool check_cells(Region& region, Range range, Stamp stamp);
  template <Act kAct>
  bool check_cell(Chunk& chunk, std::size_t cell, Address at, Stamp stamp);
  bool remember(Chunk& chunk, unsigned slot, std::size_t cell, Stamp stamp) const;
  static void know_read(Range range, bool known = true);
  static bool is_shared(Address at) {
    return t_fast.windows[0].range.holds(at) || t_fast.windows[1].range.holds(at);
  }

  // Most accesses need none of these.
  void enter(Entry& entry, std::uint64_t key, Address code);
  void find_region(Entry& entry, Range range, Act act);
  void number_for_streams(Entry& entry, Range range, Act act, Address code);
  void pause(Address at);
  void note_habit(unsigned place, KernelProblems::Habit habit);
  void note_unset(Region& region, Range range, Stamp stamp);
  void note_guess(Region& region, Address at);
  void judge_suspects(Region& region, Range range, Stamp stamp);
  void judge_write();
  void add_races(std::vector<Suspect>& suspects, const Region& region, Stamp stamp);

  void finish_write() {
    if (!suspects_.empty()) {
      judge_write();
    }
  }
  void count() {
    if (thread_ != nullptr) {
      thread_->accesses += counted_to_ - t_fast.budget;
    }
    accesses_ += counted_to_ - t_fast.budget;
    counted_to_ = t_fast.budget;
  }

  LaunchRecord& launch_;
  KernelProblems& problems_;
  Actor& actor_ = self();
  ThreadCheck* thread_ = nullptr;
  const std::vector<SharedRange>& variables_;
  const SharedRange& dynamic_;
  std::deque<Region> shared_;
  std::vector<Region*> global_;
  std::unordered_map<std::uint64_t, Entry> places_;
  std::array<Entry, 256> entries_{};  // The recent ones of those.

  std::vector<Suspect> found_;  // By the access that is being checked.

  // A write's hook runs before the write, so one that has suspects is judged later, by its value.
  std::vector<Suspect> suspects_;
  struct {
    Region* region;
    Stamp stamp;
    unsigned read_place;  // One more than that of the thread's racing read of the same bytes.
  } written_{};
  std::uint64_t arriving_stores_ = 0;
  std::uint64_t stores_before_barrier_ = 0;
  Address block_ticket_ = 0;  // That of a thread which has reached a barrier.
  bool read_flag_ = false;

  int counted_to_ = kBudget;
  std::uint64_t accesses_ = 0;
  bool has_written_ = false;  // Since the last pause.
  Address paused_at_ = 0;
};

// Outside a kernel, the first is empty and the second does nothing.
Clock clock_of_running_thread();
void report_pending_in_kernel();

// The runtime defines the rest, for the kernel that the calling thread runs.

// Ends the kernel, unless it may use these bytes. Returns a range around them that it may.
Range reach_or_fault(Address at, std::size_t length, Use use);

[[noreturn]] void overrun_shared(const std::string& name, Range variable, Address at, Use use);

// Returns once no other block is running, and all earlier ones have had their turn. From then on
// the launch runs one block at a time.
void wait_for_turn();

// The block has made many accesses. Unless it is `advancing`, it may be waiting for another thread.
void on_pause(bool advancing);

// The thread polls. Others have their turn, and if all of the block only poll, other blocks do.
void on_poll(bool repeated);
void on_flag_change();

}  // namespace gpuless
