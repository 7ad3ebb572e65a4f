// The parts of BlockCheck that few accesses need.
#include "block_check.hpp"

#include <link.h>

#include <cstring>
#include <mutex>
#include <utility>

namespace gpuless {
namespace {

constexpr std::size_t kMaxDynamicBytes = 256 * 1024;

// The calling thread's copy of the program's thread-local variables, among which the shared ones
// lie.
Range thread_locals() {
  Range found;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t, void* range) {
        for (int i = 0; i < program->dlpi_phnum; ++i) {
          if (program->dlpi_phdr[i].p_type == PT_TLS) {
            *static_cast<Range*>(range) = {address_of(program->dlpi_tls_data),
                                           program->dlpi_phdr[i].p_memsz};
          }
        }
        return 1;
      },
      &found);
  return found;
}

struct Windows {
  Range locals = thread_locals();
  std::vector<std::uint32_t> known_reads =
      std::vector<std::uint32_t>((locals.length + kMaxDynamicBytes) / 4 + 16);
};

std::uint64_t value_of(Range bytes) {
  std::uint64_t value = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::memcpy(&value, reinterpret_cast<const void*>(bytes.begin), bytes.length);
  return value;
}

// To other streams, a _block atomic is a plain write.
Use use_of(Act act) {
  switch (act) {
    case Act::read:
      return Use::read;
    case Act::volatile_read:
      return Use::atomic_read;
    case Act::volatile_write:
    case Act::atomic:
      return Use::atomic_write;
    default:
      return Use::write;
  }
}

}  // namespace

BlockCheck::BlockCheck(LaunchRecord& launch, KernelProblems& problems,
                       const std::vector<SharedRange>& variables, const SharedRange& dynamic)
    : order(launch, launch.shape.thread_count()),
      launch_(launch),
      problems_(problems),
      variables_(variables),
      dynamic_(dynamic) {
  thread_local Windows windows;
  std::uint32_t* words = windows.known_reads.data();
  t_fast.windows[0] = {windows.locals, words};
  t_fast.windows[1] = {dynamic.range, words + windows.locals.length / 4 + 8};
  t_fast.budget = kBudget;
  t_fast.block = this;
}

BlockCheck::~BlockCheck() {
  t_fast.windows[0] = t_fast.windows[1] = {};
  t_fast.stack = {};
  t_fast.block = nullptr;
}

void BlockCheck::begin_block(std::uint64_t block) {
  order.begin_block(block);
  forget_known_reads();
  for (Region& region : shared_) {
    region.clear();
  }
  arriving_stores_ = stores_before_barrier_ = block_ticket_ = 0;
  read_flag_ = false;
}

void BlockCheck::begin_thread(unsigned number) {
  BlockOrder::begin_thread(*thread_, number);
  static_cast<ThreadHabits&>(*thread_) = {};
}

void BlockCheck::end_thread() {
  finish_write();
  count();
  busiest = std::max(busiest, thread_->accesses);
  arrive();
}

void BlockCheck::open_barrier() {
  order.open_barrier();
  forget_known_reads();
  stores_before_barrier_ = arriving_stores_;
}

std::uint64_t BlockCheck::take_accesses() {
  count();
  return std::exchange(accesses_, 0);
}

bool BlockCheck::poll(Address at) {
  const bool repeated = at == thread_->polls[0] || at == thread_->polls[1];
  thread_->polls[1] = std::exchange(thread_->polls[0], at);
  return repeated;
}

Clock BlockCheck::clock_of_thread() {
  return thread_ != nullptr ? launch_.graph.clock_of(order.knowledge_of(*thread_)) : Clock{};
}

void BlockCheck::enter(Entry& entry, std::uint64_t key, Address code) {
  const auto [found, is_new] = places_.try_emplace(key);
  if (is_new) {
    found->second = {key, nullptr, 0, launch_.number_place(key, code)};
  }
  if (entry.key != 0) {
    places_[entry.key] = entry;
  }
  entry = places_[key];
}

void BlockCheck::find_region(Entry& entry, Range range, Act act) {
  const auto holds = [&](const auto& one) { return one.range.holds(range.begin, range.length); };
  if (!is_shared(range.begin)) {
    const auto known = std::find_if(global_.begin(), global_.end(),
                                    [&](const Region* region) { return holds(*region); });
    if (known != global_.end()) {
      entry.region = *known;
      return;
    }
    entry.region = &launch_.region_of(reach_or_fault(range.begin, range.length, use_of(act)));
    // The program's globals hold its __device__ variables, and each of those has its own region.
    if (entry.region->range.begin != globals().begin && global_.size() < 64) {
      global_.push_back(entry.region);
    }
    return;
  }
  if (const auto known = std::find_if(shared_.begin(), shared_.end(), holds);
      known != shared_.end()) {
    entry.region = &*known;
    return;
  }
  const auto variable = std::find_if(variables_.begin(), variables_.end(), holds);
  if (variable != variables_.end() || holds(dynamic_)) {
    const SharedRange& found = variable != variables_.end() ? *variable : dynamic_;
    entry.region = &shared_.emplace_back(Region::Kind::shared, found.range, found.name);
  } else if (dynamic_.range.holds(range.begin)) {
    reach_or_fault(range.begin, range.length, use_of(act));
  } else if (entry.region != nullptr && entry.region->kind == Region::Kind::shared) {
    overrun_shared(entry.region->name, entry.region->range, range.begin, use_of(act));
  } else if (!is_read(act) && range.length != 1 && range.length != sizeof(Address) &&
             !variables_.empty()) {  // No guard and no pointer, so it has missed a variable.
    const auto gap = [&](const SharedRange& one) {
      const Address end = one.range.begin + one.range.length;
      return std::min(one.range.begin - range.begin, range.begin + range.length - end);
    };
    const SharedRange& nearest = *std::min_element(
        variables_.begin(), variables_.end(),
        [&](const auto& one, const auto& other) { return gap(one) < gap(other); });
    overrun_shared(nearest.name, nearest.range, range.begin, use_of(act));
  } else {  // Such as threadIdx, or the pointer that stands for an `extern __shared__` array.
    entry.region = &shared_.emplace_back(Region::Kind::unchecked, range);
  }
}

void BlockCheck::number_for_streams(Entry& entry, Range range, Act act, Address code) {
  if (actor_.observer) {
    actor_.observer(range, use_of(act));
  }
  entry.access = number_access(actor_, use_of(act), code);
}

void BlockCheck::pause(Address at) {
  count();
  t_fast.budget = counted_to_ = kBudget;
  on_pause(std::exchange(has_written_, false) || at != std::exchange(paused_at_, at));
}

void BlockCheck::note_habit(unsigned place, KernelProblems::Habit habit) {
  wait_for_turn();
  problems_.note(place, habit);
}

void BlockCheck::note_unset(Region& region, Range range, Stamp stamp) {
  wait_for_turn();
  if (!problems_.has_unset_read(stamp) && region.written != nullptr &&
      buffer_at(range.begin).kind == Memory::managed &&
      was_written_unseen(*region.written, range.begin)) {
    mark_written(region.range);
  } else {
    problems_.add_unset_read(stamp, range.begin, region);
  }
}

// The thread's plain read of this address, if it made one, was only a first guess at the value.
void BlockCheck::note_guess(Region& region, Address at) {
  if (thread_->read.at == at) {
    note_habit(thread_->read.place, KernelProblems::kGuesses);
    return;
  }
  const Stamp own = order.now() | Stamp{thread_->number} << kThreadShift;
  Stamp reads[2]{};
  if (Chunk* chunk = region.find(at - region.range.begin)) {
    const std::scoped_lock lock(chunk->lock);
    const std::size_t cell = chunk->cell_at((at - region.range.begin) % Chunk::kBytes);
    reads[0] = chunk->get(kRead, cell);
    reads[1] = chunk->get(kOtherRead, cell);
  }
  for (const Stamp read : reads) {
    if (read != 0 && launch_.layout.apart(read, own) == Apart::not_at_all) {
      note_habit(place_of(read), KernelProblems::kGuesses);
    }
  }
}

void BlockCheck::judge_suspects(Region& region, Range range, Stamp stamp) {
  wait_for_turn();
  const Act act = act_of(stamp);
  const bool updates = thread_->read.at == range.begin;
  // A counter's atomics have an order of their own, so whoever took the last ticket may clear it.
  // If it was not the last, the next atomic races with this access.
  const bool has_ticket = (thread_->ticket == range.begin || thread_->polled.at == range.begin) &&
                          !is_shared(range.begin) &&
                          (act == Act::write || thread_->learnt.fenced[0] != 0);
  const bool block_has_ticket = block_ticket_ == range.begin && thread_->learnt.fenced[0] != 0;
  const auto is_innocent = [&](const Suspect& one) {
    const Act earlier = act_of(one.earlier);
    // After equal writes, it is enough to come after one's own.
    return (earlier == Act::equal_write && is_read(act) &&
            ((thread_->stores | stores_before_barrier_) &
             problems_.equal_stores[place_of(one.earlier) % 64]) != 0) ||
           (earlier == Act::atomic &&
            (has_ticket ||
             (block_has_ticket && launch_.layout.apart(one.earlier, stamp) == Apart::blocks))) ||
           (earlier == Act::volatile_write && act == Act::volatile_write && !updates) ||
           (!problems_.wants(one.earlier, stamp) && !is_plain_write(earlier)) ||
           launch_.graph.covers(order.knowledge_of(*thread_), one.earlier);
  };
  const bool meets_write = std::any_of(found_.begin(), found_.end(), [](const Suspect& one) {
    return !is_read(act_of(one.earlier));
  });
  if (act == Act::read && meets_write) {
    thread_->read = {range.begin, place_of(stamp)};
  }
  found_.erase(std::remove_if(found_.begin(), found_.end(), is_innocent), found_.end());
  if (act == Act::write || act == Act::volatile_write) {
    for (Suspect& one : found_) {
      one.value = value_of(one.bytes);
    }
    written_ = {&region, stamp, updates ? thread_->read.place + 1 : 0};
    suspects_.swap(found_);
  } else {
    add_races(found_, region, stamp);
  }
}

// A write of the value that another thread has just written there changes nothing for any reader.
void BlockCheck::judge_write() {
  const auto [region, stamp, read_place] = written_;
  Address equal_at = 0;
  const auto is_equal = [&, region = region, stamp = stamp,
                         read_place = read_place](const Suspect& one) {
    const Act earlier = act_of(one.earlier);
    if (is_read(earlier) || is_atomic(earlier)) {
      return one.bytes.begin == equal_at && is_read(earlier);
    }
    if (value_of(one.bytes) != one.value) {
      if (read_place != 0) {
        problems_.note(read_place - 1, KernelProblems::kUpdates);
        problems_.note(place_of(stamp), KernelProblems::kUpdates);
      }
      return false;
    }
    equal_at = one.bytes.begin;
    const unsigned place = place_of(stamp) % 64;
    const unsigned other = place_of(one.earlier) % 64;
    problems_.equal_stores[place] |=
        problems_.equal_stores[other] | std::uint64_t{1} << place | std::uint64_t{1} << other;
    if (act_of(stamp) == Act::write) {
      const std::size_t offset = equal_at - region->range.begin;
      Chunk& chunk = region->chunk_at(offset);
      const std::scoped_lock lock(chunk.lock);
      chunk.open(0, Chunk::kBytes);
      chunk.set(kWrite, chunk.cell_at(offset % Chunk::kBytes), with_act(stamp, Act::equal_write));
    }
    return true;
  };
  suspects_.erase(std::remove_if(suspects_.begin(), suspects_.end(), is_equal), suspects_.end());
  add_races(suspects_, *region, stamp);
}

void BlockCheck::add_races(std::vector<Suspect>& suspects, const Region& region, Stamp stamp) {
  for (const Suspect& one : suspects) {
    const bool other_block = launch_.layout.apart(one.earlier, stamp) == Apart::blocks;
    const bool after_flag = thread_->read_flag || (other_block && read_flag_) ||
                            (thread_->read_volatile && !is_volatile(act_of(stamp)) &&
                             !is_volatile(act_of(one.earlier)));
    problems_.add({one.earlier, stamp, one.bytes.begin, &region, after_flag});
  }
  suspects.clear();
}

Clock clock_of_running_thread() {
  return t_fast.block != nullptr ? t_fast.block->clock_of_thread() : Clock{};
}

void report_pending_in_kernel() {
  if (t_fast.block != nullptr) {
    t_fast.block->problems().report_all();
  }
}

}  // namespace gpuless
