#include "block_order.hpp"

namespace gpuless {
namespace {

Knowledge left_at(const std::unordered_map<Address, Knowledge>& released, Address at) {
  const auto found = released.empty() ? released.end() : released.find(at);
  return found != released.end() ? found->second : 0;
}

}  // namespace

void BlockOrder::begin_block(std::uint64_t block) {
  start_ = layout_.start_of(block);
  now_ = start_ + kTick;
  barrier_age_ = before_barrier_ = 0;
  arrived_ = departing_ = {};
  std::fill_n(&warps_[0][0], 2 * std::size(warps_), 0);
  if (!released_.empty()) {
    released_ = {};
  }
}

void BlockOrder::begin_thread(ThreadOrder& thread, unsigned number) {
  thread.number = number;
  thread.learnt = {};
  thread.polled = {};
  thread.released = {};
  thread.has_lanes = false;
}

void BlockOrder::tick() {
  now_ += kTick;
  if (now_ - start_ >= layout_.span()) {
    give_up("A block has more barriers than the checker can count. Try it with a smaller grid.");
  }
}

void BlockOrder::merge(Learnt& into, const Learnt& other) {
  KnowledgeGraph& graph = launch_.graph;
  into.acquired = graph.join(into.acquired, other.acquired);
  const auto before = into.fenced;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const bool as_last =
        i > 0 && before[i] == before[i - 1] && other.fenced[i] == other.fenced[i - 1];
    into.fenced[i] = as_last ? into.fenced[i - 1] : graph.join(before[i], other.fenced[i]);
  }
}

Knowledge BlockOrder::knowledge_of(ThreadOrder& thread) {
  Knowledge& acquired = thread.learnt.acquired;
  if (const ThreadOrder::Polled polled = thread.polled; polled.at != 0) {
    thread.polled = {};
    acquired = launch_.graph.join(launch_.graph.join(acquired, polled.of_block), polled.of_device);
    if (polled.scope != Scope::block) {
      acquired = launch_.acquire_from_outside(acquired, polled.at);
    }
  }
  return acquired;
}

void BlockOrder::open_barrier() {
  tick();
  barrier_age_ = now_ - start_;
  before_barrier_ = 0;
  departing_ = arrived_;
}

void BlockOrder::arrive_at_grid() {
  launch_.grid_arrivals.time = std::max(launch_.grid_arrivals.time, now_ - start_ + kTick);
  launch_.grid_arrivals.acquired =
      launch_.graph.join(launch_.grid_arrivals.acquired, arrived_.acquired);
}

void BlockOrder::depart_from_grid() {
  grid_time_ = launch_.grid_departures.time;
  now_ = start_ + grid_time_;
  arrived_.acquired = launch_.grid_departures.acquired;
}

void BlockOrder::meet(ThreadOrder* const (&lanes)[32], unsigned warp, std::uint32_t mask,
                      bool orders_writes) {
  tick();
  const std::uint32_t whole = ~0U >> (32 - std::min(32U, threads_ - warp * 32));
  const int first_row = orders_writes ? 0 : 1;
  if ((mask & whole) == whole) {
    std::fill(warps_[warp] + first_row, warps_[warp] + 2, now_);
  } else {
    Stamp known[2][32]{};
    for (const ThreadOrder* thread : lanes) {
      for (int row = first_row; thread != nullptr && thread->has_lanes && row < 2; ++row) {
        std::transform(known[row], known[row] + 32, thread->lanes[row], known[row],
                       [](Stamp one, Stamp other) { return std::max(one, other); });
      }
    }
    for (int row = first_row; row < 2; ++row) {
      for (unsigned lane = 0; lane < 32; ++lane) {
        known[row][lane] = (mask >> lane & 1U) != 0 ? now_ : known[row][lane];
      }
    }
    for (ThreadOrder* thread : lanes) {
      if (thread != nullptr) {
        for (int row = thread->has_lanes ? first_row : 0; row < 2; ++row) {
          std::copy_n(known[row], 32, thread->lanes[row]);
        }
        thread->has_lanes = true;
      }
    }
  }
  // One lane often waits for a flag, and tells the others with a shuffle. That passes too.
  Learnt all;
  Learnt last;
  for (ThreadOrder* thread : lanes) {
    if (thread != nullptr && (knowledge_of(*thread), !(thread->learnt == last))) {
      last = thread->learnt;
      merge(all, last);
    }
  }
  for (ThreadOrder* thread : lanes) {
    if (thread != nullptr) {
      thread->learnt = all;
    }
  }
}

void BlockOrder::fence(ThreadOrder& thread, Scope scope) {
  KnowledgeGraph& graph = launch_.graph;
  if (before_barrier_ == 0 && barrier_age_ != 0) {
    const Knowledge grid = grid_time_ != 0 ? graph.with_fact(0, Extent::grid, grid_time_) : 0;
    before_barrier_ = graph.with_fact(grid, Extent::block, start_ + barrier_age_);
  }
  Knowledge known = graph.join(knowledge_of(thread), before_barrier_);
  const auto add = [&](Extent extent, Stamp limit, unsigned number) {
    if (limit > start_ + barrier_age_) {
      known = graph.with_fact(known, extent, limit | Stamp{number} << kThreadShift);
    }
  };
  add(Extent::warp, warps_[thread.number / 32][0], thread.number);
  for (unsigned lane = 0; thread.has_lanes && lane < 32; ++lane) {
    add(Extent::thread, thread.lanes[0][lane], thread.number / 32 * 32 + lane);
  }
  tick();
  add(Extent::thread, now_, thread.number);
  std::fill_n(thread.learnt.fenced.begin(), static_cast<int>(scope) + 1, known);
}

void BlockOrder::release(ThreadOrder& thread, Address at, Scope scope) {
  const auto [to_block, to_device, to_system] = thread.learnt.fenced;
  if (to_block == 0 || thread.released == std::pair{at, to_block}) {
    return;
  }
  thread.released = {at, to_block};
  released_[at] = launch_.graph.join(released_[at], to_block);
  if (scope != Scope::block && to_device != 0) {
    launch_.release(to_device, at, false);
  }
  if (scope == Scope::system && to_system != 0) {
    launch_.release(to_system, at, true);
  }
}

void BlockOrder::acquire(ThreadOrder& thread, Address at, Scope scope) {
  if (thread.polled.at != at || thread.polled.scope > scope) {
    knowledge_of(thread);
  }
  thread.polled = {at, scope, left_at(released_, at),
                   scope != Scope::block ? left_at(launch_.released[0], at) : 0};
}

}  // namespace gpuless
