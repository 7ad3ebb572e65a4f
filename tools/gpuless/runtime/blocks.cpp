// Fibers start with makecontext, and switch with _longjmp: swapcontext makes a system call.
#undef _FORTIFY_SOURCE  // It would refuse a jump to another stack.
#include "blocks.hpp"

#include <alloca.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <chrono>
#include <csetjmp>
#include <cstring>
#include <deque>
#include <mutex>

#include "../checker/hooks.hpp"
#include "../checker/problems.hpp"
#include "../dialect/block.hpp"
#include "../dialect/launch.hpp"
#include "limits.hpp"

// dialect.hpp declares these as threadIdx and its kin.
extern "C" {
__thread uint3 gpuless_thread, gpuless_block, gpuless_block_size, gpuless_grid_size;
}

// NOLINTBEGIN(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
namespace gpuless {
namespace {

std::uint32_t bit_of(unsigned lane) { return 1U << lane; }
bool has_lane(std::uint32_t lanes, unsigned lane) { return (lanes & bit_of(lane)) != 0; }

constexpr std::size_t kStackBytes = 256 * 1024;  // Only the pages that are used take memory.
constexpr std::size_t kGuardBytes = 4096;

// It runs one CUDA thread after another, so a block with no barrier needs only one.
struct Fiber {
  std::jmp_buf resume;
  ucontext_t start;
  bool started = false;
  unsigned thread = 0;
  uint3 index;
  long long time_ns = 0;  // Since the kernel began, as this thread sees it.
  Frames frames;
  std::uint32_t mask = 0;
  Exchanged exchanged;
};

struct Warp {
  std::uint32_t alive;
  std::uint32_t waiting;
  Fiber* fibers[kWarp];
  std::uint64_t values[kWarp];
};

struct Latest {
  SpinLock lock;
  Progress progress{0, 0, ""};
};

long long now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

class Scheduler {
 public:
  Scheduler() {
    void* mapped = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) {
      give_up("The system refused the memory for a block's stacks.");
    }
    memory_ = static_cast<char*>(mapped);
    madvise(memory_, kBytes, MADV_NOHUGEPAGE);
  }
  ~Scheduler() { munmap(memory_, kBytes); }

  bool run(const Grid& grid);
  Tally barrier(bool predicate);
  const Exchanged& exchange(std::uint32_t mask, std::uint64_t value);

  void take_turns() {
    if (!ready_.empty() || begun_ < threads_) {
      ready_.push_back(current);
      suspend();
    }
  }

  [[noreturn]] void abandon() {
    abandoned_ = true;
    _longjmp(home_, 1);
  }

  [[nodiscard]] char* shared() const { return memory_ + kStacks + kGuardBytes; }

  const Grid* grid = nullptr;
  Fiber* current = nullptr;
  long long began_ns = 0;

 private:
  // The fibers' records lie with their stacks, because the user's code reads `exchanged`.
  static constexpr std::size_t kStacks = kMaxThreads * kStackBytes;
  static constexpr std::size_t kBytes = kStacks + kGuardBytes + 2 * kMaxSharedBytes;

  static void work();
  void run_block();
  void run_thread();
  Fiber& idle_fiber();
  void resume(Fiber& fiber);
  void open_barrier();
  void meet(Warp& warp, std::uint32_t mask, bool regardless);
  void meet_stragglers();

  [[gnu::noinline]] void suspend() {
    if (_setjmp(current->resume) == 0) {
      _longjmp(home_, 1);
    }
  }

  char* memory_;
  std::jmp_buf home_{};
  std::size_t made_ = 0;
  std::vector<Fiber*> idle_;
  std::deque<Fiber*> ready_;
  std::vector<Fiber*> at_barrier_;
  Warp warps_[kMaxThreads / kWarp]{};
  unsigned threads_ = 0;
  unsigned begun_ = 0;
  unsigned alive_ = 0;
  int true_ones_ = 0;
  Tally tally_{};
  bool abandoned_ = false;
};

__thread Scheduler* t_running = nullptr;

Scheduler& scheduler() {
  thread_local Scheduler own;
  return own;
}

Scheduler& running(const char* call) {
  if (t_running == nullptr) {
    report({Severity::fatal,
            "crash",
            std::string(call) + " is called outside a kernel",
            {{here(), "it is called here"}}});
  }
  return *t_running;
}

void Scheduler::work() {
  Scheduler& all = *t_running;
  while (true) {
    while (all.begun_ < all.threads_) {
      all.run_thread();
    }
    all.idle_.push_back(all.current);
    all.suspend();
  }
}

[[gnu::noinline]] void Scheduler::run_thread() {
  Fiber& fiber = *current;
  const dim3 size = grid->threads;
  const unsigned thread = fiber.thread = begun_++;
  gpuless_thread =
      fiber.index = {thread % size.x, thread / size.x % size.y, thread / size.x / size.y};
  fiber.time_ns = 0;
  const std::size_t bytes = grid->closure.size() * sizeof(Address);
  void* closure = __builtin_alloca_with_align(bytes, 512);
  std::memcpy(closure, grid->closure.data(), bytes);
  {
    const Watching user(&self());
    grid->body(closure);
  }
  --alive_;
  Warp& warp = warps_[thread / kWarp];
  warp.alive &= ~(1U << thread % kWarp);
  for (int lane = 0; warp.waiting != 0 && lane < kWarp; ++lane) {
    if (has_lane(warp.waiting, lane)) {
      meet(warp, warp.fibers[lane]->mask, false);
    }
  }
  open_barrier();
}

Fiber& Scheduler::idle_fiber() {
  if (!idle_.empty()) {
    Fiber* fiber = idle_.back();
    idle_.pop_back();
    return *fiber;
  }
  char* stack = memory_ + made_++ * kStackBytes;
  mprotect(stack, kGuardBytes, PROT_NONE);
  constexpr std::size_t kUsable = kStackBytes - (sizeof(Fiber) + 63) / 64 * 64;
  Fiber& fiber = *new (stack + kUsable) Fiber;
  getcontext(&fiber.start);
  fiber.start.uc_stack = {stack, 0, kUsable};
  fiber.start.uc_link = nullptr;
  makecontext(&fiber.start, work, 0);
  return fiber;
}

[[gnu::noinline]] void Scheduler::resume(Fiber& fiber) {
  current = &fiber;
  gpuless_thread = fiber.index;
  self().frames = &fiber.frames;
  if (_setjmp(home_) == 0) {
    if (current->started) {
      _longjmp(current->resume, 1);
    }
    current->started = true;
    setcontext(&current->start);
  }
}

void Scheduler::open_barrier() {
  if (alive_ != 0 && at_barrier_.size() == alive_) {
    tally_ = {static_cast<int>(alive_), true_ones_};
    true_ones_ = 0;
    ready_.insert(ready_.end(), at_barrier_.begin(), at_barrier_.end());
    at_barrier_.clear();
  }
}

Tally Scheduler::barrier(bool predicate) {
  true_ones_ += predicate ? 1 : 0;
  at_barrier_.push_back(current);
  open_barrier();
  suspend();
  return tally_;
}

// Releases the lanes that wait with this mask, if none of it is missing, or `regardless`.
void Scheduler::meet(Warp& warp, std::uint32_t mask, bool regardless) {
  if (!regardless && (mask == 0 || (mask & warp.alive & ~warp.waiting) != 0)) {
    return;
  }
  std::uint32_t lanes = 0;
  for (int lane = 0; lane < kWarp; ++lane) {
    lanes |= has_lane(warp.waiting, lane) && warp.fibers[lane]->mask == mask ? bit_of(lane) : 0;
  }
  if (!regardless && (mask & warp.alive & ~lanes) != 0) {
    return;
  }
  warp.waiting &= ~lanes;
  for (int lane = 0; lane < kWarp; ++lane) {
    if (has_lane(lanes, lane)) {
      Fiber& fiber = *warp.fibers[lane];
      fiber.exchanged.lanes = lanes;
      std::copy_n(warp.values, kWarp, fiber.exchanged.values);
      ready_.push_back(&fiber);
    }
  }
}

const Exchanged& Scheduler::exchange(std::uint32_t mask, std::uint64_t value) {
  Warp& warp = warps_[current->thread / kWarp];
  const unsigned lane = current->thread % kWarp;
  current->mask = mask;
  warp.fibers[lane] = current;
  warp.values[lane] = value;
  warp.waiting |= 1U << lane;
  meet(warp, mask, false);
  suspend();
  return current->exchanged;
}

// No thread can run. Lanes that asked for no mask go first, since others may be waiting for them.
void Scheduler::meet_stragglers() {
  for (Warp& warp : warps_) {
    meet(warp, 0, true);
  }
  for (Warp& warp : warps_) {
    if (ready_.empty() && warp.waiting != 0) {
      meet(warp, warp.fibers[__builtin_ctz(warp.waiting)]->mask, true);
    }
  }
}

void Scheduler::run_block() {
  begun_ = 0;
  alive_ = threads_;
  for (unsigned first = 0; first < threads_; first += kWarp) {
    warps_[first / kWarp].alive = ~0U >> (kWarp - std::min<unsigned>(kWarp, threads_ - first));
  }
  while (alive_ != 0 && !abandoned_) {
    if (begun_ < threads_) {
      resume(idle_fiber());
    } else if (ready_.empty()) {
      meet_stragglers();
    } else {
      Fiber* fiber = ready_.front();
      ready_.pop_front();
      resume(*fiber);
    }
  }
}

bool Scheduler::run(const Grid& launched) {
  Actor& actor = self();
  actor.own[1] = {address_of(memory_), kStacks};
  actor.own[2] = {address_of(shared()), launched.shared};
  actor.fenced = false;
  forget_reach();
  grid = &launched;
  began_ns = now_ns();
  const dim3 blocks = gpuless_grid_size = launched.blocks;
  gpuless_block_size = launched.threads;
  threads_ = launched.threads.x * launched.threads.y * launched.threads.z;
  const std::uint64_t count = std::uint64_t{blocks.x} * blocks.y * blocks.z;
  for (std::uint64_t block = 0; block < count && !abandoned_; ++block) {
    gpuless_block = {static_cast<unsigned>(block % blocks.x),
                     static_cast<unsigned>(block / blocks.x % blocks.y),
                     static_cast<unsigned>(block / blocks.x / blocks.y)};
    {
      const std::scoped_lock lock(the<Latest>().lock);
      the<Latest>().progress = {block + 1, count, actor.task.name,
                                the<Latest>().progress.steps + 1};
    }
    run_block();
  }
  actor.frames = &actor.thread_frames;
  if (!abandoned_) {
    return true;
  }
  // Its fibers stopped half way, so the next kernel makes new ones.
  made_ = true_ones_ = 0;
  abandoned_ = false;
  idle_.clear();
  ready_.clear();
  at_barrier_.clear();
  std::fill(std::begin(warps_), std::end(warps_), Warp{});
  return false;
}

}  // namespace

bool run(const Grid& grid) {
  t_running = &scheduler();
  const bool ended = t_running->run(grid);
  t_running = nullptr;
  return ended;
}

const Grid& running_grid() { return *t_running->grid; }
void abandon_kernel() { t_running->abandon(); }

std::string running_thread() {
  const auto text = [](uint3 index, uint3 size) {
    const std::string x = std::to_string(index.x);
    return size.y * size.z == 1
               ? x
               : "(" + x + ", " + std::to_string(index.y) + ", " + std::to_string(index.z) + ")";
  };
  return "thread " + text(gpuless_thread, gpuless_block_size) + " of block " +
         text(gpuless_block, gpuless_grid_size);
}

Progress progress() {
  const std::scoped_lock lock(the<Latest>().lock);
  return the<Latest>().progress;
}

void* dynamic_shared_memory() {
  const Watching runtime(nullptr);
  return scheduler().shared();
}

Tally barrier(bool predicate) {
  const Watching runtime(nullptr);
  return running("__syncthreads").barrier(predicate);
}

const Exchanged& exchange(std::uint32_t mask, std::uint64_t value) {
  const Watching runtime(nullptr);
  return running("A warp's function").exchange(mask, value);
}

unsigned lane() { return t_running != nullptr ? t_running->current->thread % kWarp : 0; }

void take_turns() {
  if (in_kernel()) {
    const Watching runtime(nullptr);
    t_running->take_turns();
  }
}

void fence() {
  if (in_kernel()) {
    t_watched->fenced = true;
  }
}

// On a GPU all threads pass the same time at once. Here they run in turn, so each starts at the
// kernel's beginning, and then catches up with the host's clock.
long long nanoseconds() {
  const Watching runtime(nullptr);
  Scheduler& all = running("clock64");
  long long& time_ns = all.current->time_ns;
  const long long passed_ns = now_ns() - all.began_ns;
  if (time_ns > 1 && time_ns > passed_ns - 2000 && passed_ns > 1'000'000) {
    usleep(std::min(passed_ns / 50'000, 2000LL));  // Passing time costs a GPU's host no core.
  }
  time_ns = time_ns == 0 ? 1 : std::max(time_ns + 1, now_ns() - all.began_ns);
  return all.began_ns + time_ns;
}

void sleep_nanoseconds(unsigned length) {
  const Watching runtime(nullptr);
  Scheduler& all = running("__nanosleep");
  all.current->time_ns += length;
  if (const long long early_ns = all.began_ns + all.current->time_ns - now_ns(); early_ns > 0) {
    usleep(early_ns / 1000);
  }
  all.take_turns();
}

}  // namespace gpuless
// NOLINTEND(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
