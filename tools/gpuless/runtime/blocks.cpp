#include <pthread.h>
#include <sched.h>

#include "../checker/counts.hpp"
#include "block_threads.hpp"

namespace gpuless {
namespace {

constexpr std::uint64_t kAccessesOnOneCore = 500'000;
constexpr std::uint64_t kAccessesBeforeReport = 4'000'000;
constexpr unsigned kMaxCores = 8;

// As on a GPU, only so many blocks can wait at once. An H100 holds one on each of its 132 SMs.
constexpr unsigned kMaxResidentBlocks = 132;
constexpr unsigned kMaxResidentThreads = 16384;

struct Latest {
  SpinLock lock;
  Progress progress{0, 0, ""};
};

std::atomic<std::uint64_t> g_steps = 0;

unsigned usable_cores() {
  cpu_set_t cores;
  const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::min<unsigned>(count, kMaxCores);
}

Shape shape_of(const Grid& grid) {
  return {{grid.blocks.x, grid.blocks.y, grid.blocks.z},
          {grid.threads.x, grid.threads.y, grid.threads.z}};
}

}  // namespace

GridRun::GridRun(const Grid& its_grid)
    : grid(its_grid),
      record(std::make_shared<LaunchRecord>(self(), shape_of(grid))),
      problems(*record),
      blocks_(record->shape.block_count()) {}

cudaError_t GridRun::run() {
  work(true);
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return workers_ == 0; });
  lock.unlock();
  record->end();
  problems.report_all();
  count_launch({record->task.name, blocks_ * record->shape.thread_count(), accesses_, busiest_});
  return error;
}

void GridRun::work(bool has_turn) {
  Worker worker{0, has_turn};
  std::uint64_t busiest = 0;
  {
    BlockThreads threads(*this, worker);
    while (take_block(worker)) {
      threads.run_block();
      add_accesses(worker, threads.check.take_accesses());
    }
    busiest = threads.check.busiest;
  }
  const std::scoped_lock lock(mutex_);
  busiest_ = std::max(busiest_, busiest);
  --workers_;
  pass_turn();
  ended_.notify_one();
}

bool GridRun::take_block(Worker& worker) {
  const std::scoped_lock lock(mutex_);
  if (next_ == blocks_ || error != cudaSuccess) {
    return false;
  }
  if (needs_order_) {
    if (running_ > 1 || !wanting_turn_.empty()) {
      return false;
    }
    worker.has_turn = true;
  } else if (!uses_cores_ && accesses_ > kAccessesOnOneCore && !actor_.observer) {
    uses_cores_ = true;
    worker.has_turn = false;
    for (std::uint64_t i = std::min<std::uint64_t>(usable_cores(), blocks_ - next_); i > 1; --i) {
      start_worker(false);
    }
  }
  worker.block = next_++;
  const std::scoped_lock latest_lock(the<Latest>().lock);
  the<Latest>().progress = {next_, blocks_, record->task.name};
  return true;
}

void GridRun::start_worker(bool has_turn) {
  if (!template_) {  // The stream's own thread is the caller, so nothing is changing its actor.
    template_ = actor_;
  }
  ++workers_;
  ++running_;
  using Start = std::pair<GridRun*, bool>;
  const auto work_as_copy = [](void* given) -> void* {
    const auto [run, its_turn] = *std::unique_ptr<Start>(static_cast<Start*>(given));
    Actor actor = *run->template_;
    actor.frames = &actor.thread_frames;
    become(actor);
    run->work(its_turn);
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, work_as_copy, new Start(this, has_turn)) != 0) {
    give_up("The system refused to start a thread for a block.");
  }
  pthread_detach(thread);
}

// The caller stops running, and holds the mutex.
void GridRun::pass_turn() {
  if (--running_ != 0) {
    return;
  }
  const bool has_room = workers_ < kMaxResidentBlocks &&
                        (workers_ + 1) * record->shape.thread_count() <= kMaxResidentThreads;
  if (wanting_turn_.empty() && next_ < blocks_ && error == cudaSuccess &&
      (has_room || polling_.empty())) {
    start_worker(true);
    return;
  }
  if (wanting_turn_.empty() && polling_.empty() && !at_barrier_.empty()) {
    record->open_grid_barrier();
    wanting_turn_.swap(at_barrier_);
  }
  std::sort(wanting_turn_.begin(), wanting_turn_.end(),
            [](const Worker* one, const Worker* other) { return one->block < other->block; });
  if (Queue& queue = !wanting_turn_.empty() ? wanting_turn_ : polling_; !queue.empty()) {
    ++running_;
    queue.front()->woken = true;
    queue.front()->wake.notify_one();
    queue.pop_front();
  }
}

void GridRun::stand_aside(Worker& worker, Queue& queue) {
  std::unique_lock lock(mutex_);
  queue.push_back(&worker);
  worker.woken = false;
  pass_turn();
  worker.wake.wait(lock, [&] { return worker.woken; });
  worker.has_turn = true;
}

void GridRun::let_others_run(Worker& worker) {
  wait_for_turn(worker);
  stand_aside(worker, polling_);
  sched_yield();  // It may be waiting for the host.
}

// A kernel that takes long, or never ends, has its races reported on the way.
void GridRun::add_accesses(const Worker& worker, std::uint64_t count) {
  const std::uint64_t all = accesses_ += count;
  if (worker.has_turn && needs_order_) {
    problems.report_races(all, kAccessesBeforeReport);
  }
}

cudaError_t run(const Grid& grid) { return GridRun(grid).run(); }

void count_step() { g_steps.fetch_add(1, std::memory_order_relaxed); }

Progress progress() {
  const std::scoped_lock lock(the<Latest>().lock);
  Progress now = the<Latest>().progress;
  now.steps = g_steps;
  return now;
}

}  // namespace gpuless
