// The part of BlockCheck that every access runs.

#include "block_check.hpp"
#include "counts.hpp"
#include "shadow.hpp"

namespace gpuless {
namespace {

// Whether the two could race, if nothing ordered them. KernelProblems judges two volatile ones.
constexpr bool may_race(Act earlier, Act later, bool same_block) {
  if (is_read(earlier) && is_read(later)) {
    return false;
  }
  const auto is_plain = [](Act act) { return act == Act::read || is_plain_write(act); };
  return is_plain(earlier) || is_plain(later) || (is_volatile(earlier) && is_volatile(later)) ||
         (!same_block && (earlier == Act::block_atomic || later == Act::block_atomic));
}

}  // namespace

// Keeps the stamp in `slot` or the next. Returns whether they now hold threads in no order.
[[gnu::always_inline]] inline bool BlockCheck::remember(Chunk& chunk, unsigned slot,
                                                        std::size_t cell, Stamp stamp) const {
  const Stamp first = chunk.get(slot, cell);
  const Stamp second = chunk.get(slot + 1, cell);
  if (first == 0 || order.is_plainly_before(first, *thread_)) {
    chunk.set(slot, cell, stamp);
    return false;
  }
  const StampLayout& layout = launch_.layout;
  if (second == 0 || order.is_plainly_before(second, *thread_) ||
      layout.apart(first, stamp) > layout.apart(first, second)) {
    chunk.set(slot + 1, cell, stamp);
  }
  return true;
}

// Returns whether two threads in no order have read the cell, and no write is in doubt.
template <Act kAct>
[[gnu::always_inline]] inline bool BlockCheck::check_cell(Chunk& chunk, std::size_t cell,
                                                          Address at, Stamp stamp) {
  const auto compare = [&](unsigned slot) __attribute__((always_inline)) {
    const Stamp earlier = chunk.get(slot, cell);
    if (earlier != 0 && !order.is_plainly_before(earlier, *thread_) &&
        may_race(act_of(earlier), kAct, launch_.layout.block_of(earlier ^ stamp) == 0)) {
      found_.push_back({earlier, {at, chunk.cell_bytes()}, 0});
    }
    return earlier;
  };
  const Stamp write = compare(kWrite);
  const Stamp atomic = compare(kAtomic);
  if (atomic != 0) {
    compare(kOtherAtomic);
  }
  if constexpr (is_read(kAct)) {
    return remember(chunk, kRead, cell, stamp) && atomic == 0 && order.is_before_all(write);
  }
  const bool was_read = compare(kRead) != 0;
  if (was_read) {
    compare(kOtherRead);
  }
  if constexpr (kAct == Act::write) {
    chunk.set(kWrite, cell, stamp);
    for (unsigned slot = kRead; slot < kSlots && (was_read || atomic != 0); ++slot) {
      chunk.set(slot, cell, 0);
    }
  } else {
    remember(chunk, kAtomic, cell, stamp);
  }
  return false;
}

// Returns whether this launch had written any of the bytes. For shared memory, this block.
template <Act kAct>
[[gnu::noinline]] bool BlockCheck::check_cells(Region& region, Range range, Stamp stamp) {
  const bool is_global = region.kind == Region::Kind::global;
  bool was_written = false;
  bool all_read = true;
  for (Address at = range.begin, end = at + range.length; at < end;) {
    Chunk& chunk = region.chunk_at(at - region.range.begin);
    const std::size_t offset = (at - region.range.begin) % Chunk::kBytes;
    const std::size_t length = std::min(end - at, Chunk::kBytes - offset);
    if (is_global) {
      if (is_read(kAct) && chunk.is_read_enough(offset, length, launch_.phase)) {
        at += length;
        continue;
      }
      chunk.lock.lock();
    }
    const bool opened = chunk.open(offset, length);
    for (std::size_t cell = chunk.cell_at(offset); cell < chunk.cell_at(offset + length); ++cell) {
      const bool is_written = (chunk.get(kWrite, cell) | chunk.get(kAtomic, cell)) != 0;
      const bool is_read_twice = check_cell<kAct>(chunk, cell, at, stamp);
      if (is_global && is_read_twice && !is_written &&
          launch_.layout.block_of(chunk.get(kRead, cell) ^ stamp) != 0) {
        chunk.mark_read_enough(cell, true, launch_.phase);
      } else if (is_global && !is_read(kAct)) {
        chunk.mark_read_enough(cell, false, launch_.phase);
      }
      all_read = all_read && is_read_twice && is_written;
      was_written = was_written || is_written;
      at += chunk.cell_bytes();
    }
    if (is_global) {
      chunk.lock.unlock();
      if (opened) {
        launch_.note_opened(chunk);
      }
    }
  }
  if (kAct == Act::read && !is_global && all_read) {
    know_read(range);
  } else if (!is_read(kAct) && !is_global) {
    know_read(range, false);
  }
  return was_written;
}

inline void BlockCheck::know_read(Range range, bool known) {
  const SharedWindow& window = t_fast.windows[t_fast.windows[0].range.holds(range.begin) ? 0 : 1];
  const std::size_t offset = range.begin - window.range.begin;
  if (!known || (offset | range.length) % 4 == 0) {
    for (std::size_t word = offset / 4; word * 4 < offset + range.length; ++word) {
      window.known_reads[word] = known ? t_fast.token : 0;
    }
  }
}

// The same, in short for the commonest accesses: to one cell of shared memory, or a read of global
// memory that no block has written.
template <Act kAct>
[[gnu::always_inline]] inline bool BlockCheck::check_quickly(Region& region, Range range,
                                                             Stamp stamp) {
  Chunk* chunk = region.find(range.begin - region.range.begin);
  const std::size_t offset = (range.begin - region.range.begin) % Chunk::kBytes;
  if (chunk != nullptr && region.kind == Region::Kind::global) {
    if (is_read(kAct) && chunk->is_read_enough(offset, range.length, launch_.phase)) {
      return false;
    }
  } else if (chunk != nullptr && range.length == chunk->cell_bytes() &&
             (offset & (range.length - 1)) == 0) {
    const std::size_t cell = chunk->cell_at(offset);
    const bool was_written = (chunk->get(kWrite, cell) | chunk->get(kAtomic, cell)) != 0;
    const bool is_read_twice = check_cell<kAct>(*chunk, cell, range.begin, stamp);
    if (!is_read(kAct) || (kAct == Act::read && is_read_twice && was_written)) {
      know_read(range, is_read(kAct));
    }
    return was_written;
  }
  return check_cells<kAct>(region, range, stamp);
}

template <Act kAct>
[[gnu::always_inline]] inline BlockCheck::Entry BlockCheck::check(Range range, Address code,
                                                                  bool reads_value) {
  // The copy of a struct has the hook of its write, then that of its read, and then the copy.
  if (!is_read(kAct)) {
    finish_write();
    has_written_ = has_written_ || kAct == Act::write;
  }
  t_fast.budget -= static_cast<int>(accesses_in(range.length));
  if (t_fast.budget <= 0) {
    pause(range.begin);
  }
  const std::uint64_t key = place_key(actor_, code) + static_cast<unsigned>(kAct);
  Entry& entry = entries_[key >> 56U];
  if (entry.key != key) {
    enter(entry, key, code);
  }
  if (entry.region == nullptr || !entry.region->range.holds(range.begin, range.length)) {
    find_region(entry, range, kAct);
  }
  Region& region = *entry.region;
  if (region.kind == Region::Kind::unchecked) {
    t_fast.budget += static_cast<int>(accesses_in(range.length));
    return entry;
  }
  const bool is_global = region.kind == Region::Kind::global;
  const Stamp stamp =
      order.now() | with_act(Stamp{thread_->number} << kThreadShift, kAct) | entry.place;
  if (is_global && (entry.access == 0 || actor_.observer)) {
    number_for_streams(entry, range, kAct, code);
  }
  if (is_global && kAct != Act::read && kAct != Act::write) {
    wait_for_turn();
  }
  bool is_set = check_quickly<kAct>(region, range, stamp);
  if (is_global) {
    Written* written = region.written.get();
    const std::size_t offset = range.begin - region.range.begin;
    is_set = written == nullptr || !reads_value || written->has_any(offset, range.length);
    record_access(actor_, range.begin, range.length, entry.access);
    if (written != nullptr && !is_read(kAct)) {
      written->set(offset, range.length);
    }
  }
  if (reads_value && !is_set) {
    note_unset(region, range, stamp);
  }
  if (!is_read(kAct)) {
    thread_->stores |= std::uint64_t{1} << place_of(stamp) % 64;
  }
  if (!found_.empty()) {
    judge_suspects(region, range, stamp);
  }
  return entry;
}

void BlockCheck::read(Range range, Address code) { check<Act::read>(range, code); }
void BlockCheck::write(Range range, Address code) { check<Act::write>(range, code); }

// Each of a block's threads has a turn before the access, so those of a warp keep in step, as older
// reductions expect.
void BlockCheck::volatile_access(Range range, bool write, Address code) {
  const Address at = range.begin;
  if (t_fast.stack.holds(at)) {
    return;
  }
  const Scope scope = is_shared(at) ? Scope::block : Scope::system;
  if (write) {
    on_flag_change();
    if (thread_->read.at != at) {
      on_poll(false);
    }
    const unsigned place = check<Act::volatile_write>(range, code).place;
    thread_->volatile_write = place + 1;
    if (thread_->learnt.fenced[0] != 0) {
      note_habit(place, KernelProblems::kSignals);
    }
    order.release(*thread_, at, scope);
    thread_->read = {};
    thread_->polls[0] = thread_->polls[1] = 0;
    return;
  }
  const bool repeated = poll(at);
  on_poll(repeated);
  order.acquire(*thread_, at, scope);
  const unsigned place = check<Act::volatile_read>(range, code).place;
  if (repeated && thread_->read.at == at && thread_->read.place == place) {
    note_habit(place, KernelProblems::kSignals);
    thread_->read_flag = true;
  }
  thread_->read = {at, place};
  thread_->read_volatile = true;
  read_flag_ = read_flag_ || scope != Scope::block;
}

void BlockCheck::atomic(Range range, Scope scope, Atomic kind, Address code) {
  const Address at = range.begin;
  if (t_fast.stack.holds(at)) {
    return;
  }
  const bool reads_value = kind != Atomic::exchange;
  Region& region = *(scope == Scope::block ? check<Act::block_atomic>(range, code, reads_value)
                                           : check<Act::atomic>(range, code, reads_value))
                        .region;
  if (kind == Atomic::compare || kind == Atomic::extreme) {
    note_guess(region, at);
  }
  const bool is_global = region.kind == Region::Kind::global;
  if (is_global && thread_->volatile_write != 0) {
    note_habit(thread_->volatile_write - 1, KernelProblems::kPublished);
  }
  // The first, or the first after a fence, stays the ticket whatever its holder goes on to add up.
  if (is_global && kind == Atomic::arithmetic &&
      (thread_->ticket == 0 || thread_->released.second != thread_->learnt.fenced[0])) {
    thread_->ticket = at;
  }
  thread_->read_flag = thread_->read_flag || kind == Atomic::compare || kind == Atomic::exchange;
  read_flag_ = read_flag_ || is_global;
  // It acquires first, or it would only learn again what it has just released.
  order.acquire(*thread_, at, is_global ? scope : Scope::block);
  order.release(*thread_, at, is_global ? scope : Scope::block);
}

// Every memory order counts as the strongest.
void BlockCheck::standard_atomic(Range range, bool write, Address code) {
  if (write) {
    order.fence(*thread_, Scope::system);
    forget_known_reads();
    atomic(range, Scope::system, Atomic::compare, code);
  } else {
    volatile_access(range, false, code);
  }
}

}  // namespace gpuless
