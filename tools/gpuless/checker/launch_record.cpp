#include "launch_record.hpp"

#include <mutex>

namespace gpuless {
namespace {

constexpr std::size_t kMaxOpenChunks = 8192;
constexpr std::size_t kMaxKeptLaunches = 4;

// The host may see a kernel's flag, and read its data, long after the kernel has ended.
struct Kept {
  SpinLock lock;
  std::deque<std::shared_ptr<LaunchRecord>> launches;
};

std::string index_text(std::uint64_t number, const std::array<unsigned, 3>& size) {
  const std::string x = std::to_string(number % size[0]);
  const std::string y = ", " + std::to_string(number / size[0] % size[1]);
  const std::string z = ", " + std::to_string(number / size[0] / size[1]);
  return size[2] > 1 ? "(" + x + y + z + ")" : size[1] > 1 ? "(" + x + y + ")" : x;
}

}  // namespace

std::string Shape::name_of(std::uint64_t block, unsigned thread) const {
  return "thread " + index_text(thread, threads) + " of block " + index_text(block, blocks);
}

LaunchRecord::LaunchRecord(Actor& actor, const Shape& its_shape)
    : shape(its_shape),
      layout(shape.block_count()),
      task(actor.task),
      graph(layout),
      actor_(actor),
      tick_(actor.clock.of(actor.id).promised) {}

unsigned LaunchRecord::number_place(std::uint64_t key, Address code) {
  const Site site = here(key);
  const std::scoped_lock lock(lock_);
  const auto [found, is_new] = place_numbers_.try_emplace(key, places_.size());
  if (is_new) {
    if (places_.size() == kMaxPlaces) {
      give_up("A kernel uses memory in more places than the checker can number.");
    }
    places_.push_back({site, code});
  }
  return found->second;
}

Place LaunchRecord::place(unsigned number) {
  const std::scoped_lock lock(lock_);
  return places_[number];
}

Region& LaunchRecord::region_of(Range buffer) {
  const std::scoped_lock lock(lock_);
  for (auto [one, end] = regions_.equal_range(buffer.begin); one != end; ++one) {
    if (one->second.range.length == buffer.length) {
      return one->second;
    }
  }
  const bool is_code = image().holds(buffer.begin) && !globals().holds(buffer.begin);
  const auto kind = is_code ? Region::Kind::unchecked : Region::Kind::global;
  const auto made = regions_.emplace(std::piecewise_construct, std::tuple{buffer.begin},
                                     std::tuple{kind, buffer});
  made->second.written = written_bytes(buffer.begin);
  return made->second;
}

void LaunchRecord::note_opened(Chunk& chunk) {
  std::unique_lock lock(lock_);
  open_.push_back(&chunk);
  if (open_.size() > kMaxOpenChunks) {
    Chunk& oldest = *open_.front();
    open_.pop_front();
    lock.unlock();
    const std::scoped_lock its_lock(oldest.lock);
    oldest.pack();
  }
}

void LaunchRecord::release(Knowledge knowledge, Address at, bool to_host) {
  if (!has_released_) {
    has_released_ = true;
    auto& kept = the<Kept>();
    const std::scoped_lock lock(kept.lock);
    kept.launches.push_back(shared_from_this());
    if (kept.launches.size() > kMaxKeptLaunches) {
      kept.launches.pop_front();
    }
  }
  Knowledge& all = released[to_host ? 1 : 0][at];
  all = graph.join(all, knowledge);
  Clock clock = actor_.clock;
  clock.know_in_part({actor_.id, tick_, weak_from_this(), {{2 * at + (to_host ? 1 : 0), all}}});
  clock.join(graph.clock_of(all));
  leave_release(at, clock, to_host);
}

Knowledge LaunchRecord::acquire_from_outside(Knowledge before, Address at) {
  Clock clock = released_to_kernels(at);
  clock.drop_part_of(actor_.id);
  if (actor_.clock.includes(clock)) {
    return before;
  }
  acquired_.join(clock);
  return graph.with_clock(before, clock);
}

bool LaunchRecord::covers(const PartOfKernel& part, Stamp access) {
  const auto serves = [&](const auto& flag) { return graph.covers(flag.second, access); };
  auto found = part.flags.find(useful_flag_);
  if (found == part.flags.end() || !serves(*found)) {
    found = std::find_if(part.flags.begin(), part.flags.end(), serves);
  }
  useful_flag_ = found != part.flags.end() ? found->first : 0;
  return found != part.flags.end();
}

bool LaunchRecord::covers(const PartOfKernel& part, Range range, bool later_writes) {
  std::unique_lock lock(lock_);
  const auto next = regions_.upper_bound(range.begin);
  if (next == regions_.begin()) {
    return true;
  }
  const Region& region = std::prev(next)->second;
  lock.unlock();
  for (Address at = range.begin; range.holds(at) && region.range.holds(at); ++at) {
    const std::size_t offset = at - region.range.begin;
    if (Chunk* chunk = region.find(offset)) {
      const std::scoped_lock its_lock(chunk->lock);
      chunk->open(0, Chunk::kBytes);
      for (unsigned slot = 0; slot < kSlots; ++slot) {
        const Stamp stamp = chunk->get(slot, chunk->cell_at(offset % Chunk::kBytes));
        if (stamp != 0 && (later_writes || !is_read(act_of(stamp))) && !covers(part, stamp)) {
          return false;
        }
      }
      at += chunk->cell_bytes() - 1 - offset % chunk->cell_bytes();
    }
  }
  return true;
}

void LaunchRecord::open_grid_barrier() {
  grid_departures = grid_arrivals;
  ++phase;
}

void LaunchRecord::end() { actor_.clock.join(acquired_); }

bool is_ordered_by_flag(const Clock& clock, const Conflict& conflict, std::size_t length) {
  const Access& earlier = conflict.earlier;
  if (clock.of(earlier.actor).promised >= earlier.tick) {
    return true;
  }
  const PartOfKernel* part = clock.part_of(earlier.actor);
  if (part == nullptr || part->tick != earlier.tick) {
    return false;
  }
  const auto launch = part->launch.lock();  // Once it is gone, a flag counts for all of it.
  return !launch || launch->covers(*part, {conflict.at, length}, writes(conflict.later.use));
}

}  // namespace gpuless
