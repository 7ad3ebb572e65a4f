#include "block_threads.hpp"

#include <cstring>
#include <utility>

#include "shared_memory.hpp"

// dialect.hpp declares these as threadIdx and its kin.
extern "C" {
__thread uint3 gpuless_thread, gpuless_block, gpuless_block_size, gpuless_grid_size;
}

namespace gpuless {
namespace {

bool has_lane(std::uint32_t lanes, unsigned lane) { return (lanes >> lane & 1U) != 0; }

uint3 index_of(std::uint64_t number, dim3 size) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

}  // namespace

__thread BlockThreads* t_block = nullptr;

BlockThreads::BlockThreads(GridRun& its_run, Worker& its_worker)
    : run(its_run),
      worker(its_worker),
      dynamic_(dynamic_shared_range(run.grid.shared)),
      check(*run.record, run.problems, static_shared_ranges(), dynamic_),
      threads_(run.record->shape.thread_count()) {
  gpuless_grid_size = run.grid.blocks;
  gpuless_block_size = run.grid.threads;
  t_block = this;
}

BlockThreads::~BlockThreads() {
  for (const Fiber* fiber : made_) {
    give_back_stack(fiber->stack);
  }
  t_block = nullptr;
}

void BlockThreads::run_block() {
  gpuless_block = index_of(worker.block, run.grid.blocks);
  check.begin_block(worker.block);
  begun_ = 0;
  alive_ = threads_;
  for (unsigned first = 0; first < threads_; first += kWarp) {
    warps_[first / kWarp].alive = ~0U >> (kWarp - std::min<unsigned>(kWarp, threads_ - first));
    warps_[first / kWarp].waiting = 0;
  }
  suspend();
}

void BlockThreads::work() {
  BlockThreads& all = *t_block;
  while (true) {
    while (all.begun_ < all.threads_) {
      all.run_thread();
    }
    all.idle_.push_back(all.current);
    all.suspend();
  }
}

[[gnu::noinline]] void BlockThreads::run_thread() {
  Fiber& fiber = *current;
  const Grid& grid = run.grid;
  const unsigned thread = begun_++;
  gpuless_thread = fiber.index =
      thread < grid.threads.x
          ? uint3{thread, 0, 0}
          : uint3{thread % grid.threads.x, thread / grid.threads.x % grid.threads.y,
                  thread / grid.threads.x / grid.threads.y};
  fiber.time_ns = 0;
  check.begin_thread(thread);
  const std::size_t bytes = grid.closure.size() * sizeof(Address);
  void* closure = __builtin_alloca_with_align(bytes, 512);
  std::memcpy(closure, grid.closure.data(), bytes);
  {
    const Watching user(&actor_);
    grid.body(closure);
  }
  check.end_thread();
  --alive_;
  note_change();
  if (worker.has_turn || alive_ == 0) {
    count_step();
  }
  Warp& warp = warps_[thread / kWarp];
  warp.alive &= ~(1U << thread % kWarp);
  for (int lane = 0; warp.waiting != 0 && lane < kWarp; ++lane) {
    if (has_lane(warp.waiting, lane)) {
      meet(warp, warp.fibers[lane]->mask, false);
    }
  }
  open_barrier();
}

Fiber& BlockThreads::idle_fiber() {
  if (!idle_.empty()) {
    Fiber* fiber = idle_.back();
    idle_.pop_back();
    return *fiber;
  }
  const Range stack = take_stack();
  const std::size_t usable = stack.length - (sizeof(Fiber) + 63) / 64 * 64;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Fiber& fiber = *new (reinterpret_cast<void*>(stack.begin + usable)) Fiber;
  fiber.stack = stack;
  fiber.context.prepare({stack.begin, usable}, work);
  made_.push_back(&fiber);
  return fiber;
}

// Null when the block has ended.
inline Fiber* BlockThreads::next_fiber() {
  if (begun_ < threads_) {
    return &idle_fiber();
  }
  while (ready_begin_ == ready_end_ && alive_ != 0) {
    meet_stragglers();
  }
  return alive_ != 0 ? ready_[ready_begin_++ % kMaxThreads] : nullptr;
}

[[gnu::always_inline]] inline void BlockThreads::suspend() {
  Fiber* next = next_fiber();
  check.switch_to(next != nullptr ? &next->check : nullptr,
                  next != nullptr ? next->stack : Range{});
  Fiber* last = std::exchange(current, next);
  actor_.frames = next != nullptr ? &next->frames : &actor_.thread_frames;
  if (next != nullptr) {
    gpuless_thread = next->index;
  }
  if (next != last) {
    (last != nullptr ? last->context : home_).switch_to(next != nullptr ? next->context : home_);
  }
}

// Its fibers stop half way, and are never run again.
void BlockThreads::abandon() {
  begun_ = threads_;
  alive_ = 0;
  suspend();
  std::abort();
}

void BlockThreads::wait_for_turn() {
  run.wait_for_turn(worker);
  if (run.error != cudaSuccess) {
    abandon();
  }
}

void BlockThreads::take_turns() {
  if (ready_begin_ != ready_end_ || begun_ < threads_) {
    make_ready(*current);
    suspend();
  }
}

void BlockThreads::let_other_blocks_run() {
  idle_polls_ = 0;
  for (unsigned i = 0; i * kWarp < begun_; ++i) {
    meet(warps_[i], 0, true);
  }
  run.let_others_run(worker);
  wait_for_turn();
}

void BlockThreads::poll(bool repeated) {
  if (repeated && ++idle_polls_ > 2 * alive_ + 64) {
    let_other_blocks_run();
  }
  take_turns();
}

void BlockThreads::pause(bool advancing) {
  run.add_accesses(worker, check.take_accesses());
  if (run.needs_order()) {
    wait_for_turn();
  }
  if (advancing) {
    count_step();
  } else {
    idle_polls_ += 64;
    poll(true);
  }
}

std::string BlockThreads::name_of(const Fiber& fiber) const {
  return run.record->shape.name_of(worker.block, fiber.check.number);
}

// Only the running thread can find its site, so each place is looked up when it is first reached.
inline void BlockThreads::note_wait(Address code) {
  const std::uint64_t place = current->place = place_key(actor_, code);
  if (std::exchange(places_[place >> 58U], place) != place) {
    here(place);
  }
}

void BlockThreads::report_divergence(const Fiber& one, const Fiber& other, bool of_warp) {
  if (!divergences_.emplace(one.place, other.place).second) {
    return;
  }
  wait_for_turn();
  const Task& task = actor_.task;
  report_for_lines(
      {Severity::fault,
       "divergent_barrier",
       of_warp ? "A warp's mask names a thread that does not take part"
               : "Threads of a block wait at different barriers",
       {{here(one.place), name_of(one) + " waits here"},
        {here(other.place),
         &one == &other ? "and its own lane is not in its mask" : name_of(other) + " waits here"},
        {task.site, std::string("in the kernel ") + task.name + ", which is launched here"}},
       of_warp ? "Every lane of the mask must make the call, with the same mask. Move the call "
                 "out of the branch, or get the mask from __ballot_sync before it."
               : "All of them must reach the same call, by the same path. Move the barrier out "
                 "of the branch, or give every thread the same number of turns in the loop.",
       {},
       {task.serial}},
      2);
}

void BlockThreads::open_barrier() {
  if (alive_ == 0 || at_barrier_.size() != alive_) {
    return;
  }
  if (std::exchange(at_grid_barrier_, false)) {
    wait_for_turn();
    check.order.arrive_at_grid();
    run.wait_at_barrier(worker);
    wait_for_turn();
    check.order.depart_from_grid();
  }
  check.open_barrier();
  tally_ = {static_cast<int>(alive_), std::exchange(true_ones_, 0)};
  for (Fiber* fiber : at_barrier_) {
    make_ready(*fiber);
  }
  at_barrier_.clear();
}

Tally BlockThreads::barrier(bool predicate, bool of_grid, Address code) {
  Fiber& fiber = *current;
  note_wait(code);
  if (!at_barrier_.empty() && at_barrier_.front()->place != fiber.place) {
    report_divergence(*at_barrier_.front(), fiber, false);
  }
  true_ones_ += predicate ? 1 : 0;
  at_grid_barrier_ = at_grid_barrier_ || of_grid;
  check.arrive();
  at_barrier_.push_back(&fiber);
  if (at_barrier_.size() == alive_) {
    open_barrier();
  }
  suspend();
  check.order.depart(fiber.check);
  return tally_;
}

// Releases the lanes that wait with this mask, if none of it is missing, or `regardless`.
void BlockThreads::meet(Warp& warp, std::uint32_t mask, bool regardless) {
  if (!regardless && (mask == 0 || (mask & warp.alive & ~warp.waiting) != 0)) {
    return;
  }
  std::uint32_t lanes = 0;
  ThreadOrder* orders[kWarp]{};
  std::uint64_t values[kWarp]{};
  bool orders_writes = true;
  for (int lane = 0; lane < kWarp; ++lane) {
    if (has_lane(warp.waiting, lane) && warp.fibers[lane]->mask == mask) {
      lanes |= 1U << static_cast<unsigned>(lane);
      orders[lane] = &warp.fibers[lane]->check;
      values[lane] = warp.fibers[lane]->value;
      orders_writes = orders_writes && warp.fibers[lane]->source == kNoLane;
    }
  }
  if (lanes == 0 || (!regardless && (mask & warp.alive & ~lanes) != 0)) {
    return;
  }
  warp.waiting &= ~lanes;
  if (mask != 0) {
    check.order.meet(orders, &warp - warps_, mask, orders_writes);
    BlockCheck::forget_known_reads();
  }
  for (int lane = 0; lane < kWarp; ++lane) {
    if (has_lane(lanes, lane)) {
      Fiber& fiber = *warp.fibers[lane];
      if (fiber.source == kEveryLane) {
        fiber.exchanged.lanes = lanes;
        std::copy_n(values, kWarp, fiber.exchanged.values);
      } else if (fiber.source >= 0 && has_lane(lanes, fiber.source)) {
        fiber.value = values[fiber.source];
      }
      make_ready(fiber);
    }
  }
}

void BlockThreads::meet_warp(std::uint32_t mask, std::uint64_t value, int source, Address code) {
  Warp& warp = warps_[current->check.number / kWarp];
  const unsigned lane = current->check.number % kWarp;
  note_wait(code);
  if (mask != 0 && !has_lane(mask, lane)) {
    report_divergence(*current, *current, true);
  }
  current->mask = mask;
  current->value = value;
  current->source = source;
  warp.fibers[lane] = current;
  warp.waiting |= 1U << lane;
  meet(warp, mask, false);
  suspend();
}

// No thread can run. Lanes that asked for no mask go first, since others may be waiting for them.
// If there are none, a GPU would hang or give any result.
void BlockThreads::meet_stragglers() {
  Warp* const end = warps_ + (threads_ + kWarp - 1) / kWarp;
  std::for_each(warps_, end, [&](Warp& warp) { meet(warp, 0, true); });
  if (ready_begin_ != ready_end_) {
    return;
  }
  Warp& warp = *std::find_if(warps_, end, [](const Warp& one) { return one.waiting != 0; });
  const Fiber& first = *warp.fibers[__builtin_ctz(warp.waiting)];
  for (const Fiber* other : made_) {
    const unsigned lane = other->check.number % kWarp;
    if (other->check.number / kWarp == first.check.number / kWarp &&
        has_lane(first.mask & warp.alive, lane) &&
        (!has_lane(warp.waiting, lane) || other->mask != first.mask)) {
      report_divergence(first, *other, true);
      break;
    }
  }
  meet(warp, first.mask, true);
}

}  // namespace gpuless
