#include "shadow.hpp"

namespace synclab::races {
namespace {

constexpr std::size_t kMaxAtOnePlace = 32;

std::size_t bytes_of(const Access& access) {
  const std::size_t words = access.piece.bits ? access.piece.bits->size() : 0;
  return 2 * (sizeof(Access) + sizeof(Work)) + words * sizeof(Word) +
         access.work->clock.actors() * sizeof(Known);
}

// Both begin at the same byte.
bool replaces(const Piece& piece, const Piece& older) {
  if (piece.end != older.end || piece.is_partial != older.is_partial ||
      piece.may_only_read != older.may_only_read) {
    return false;
  }
  return piece.bits && older.bits ? piece.shift == older.shift && *piece.bits == *older.bits
                                  : !piece.bits && !older.bits;
}

}  // namespace

void Shadow::compare(const Access& access, const Meet& meet) const {
  const Work& work = *access.work;
  const Piece& piece = access.piece;
  const auto is_excused = [&](const Access& stored, Range range) {
    if (stored.work->is_known_to(work.clock) || work.is_known_to(stored.work->clock)) {
      return false;
    }
    const Address at = first_shared(piece, stored.piece, range);
    return at < range.end && meet(stored, at);
  };
  const auto look_at = [&](Address begin, const Entry& entry) {
    if (is_excused(*entry.access, {begin, entry.end}) && entry.replaced) {
      is_excused(*entry.replaced, {begin, entry.end});
    }
  };
  for (const auto& [number, lane] : lanes_) {
    for (unsigned use = 0; lane.latest > work.clock.of(number).seen && use < 8; ++use) {
      if (!writes(piece.use) && !writes(static_cast<Use>(use))) {
        continue;
      }
      const auto& [whole, others, longest] = lane.by_use[use];
      auto entry = whole.upper_bound(piece.begin);
      for (entry = entry == whole.begin() ? entry : std::prev(entry);
           entry != whole.end() && entry->first < piece.end; ++entry) {
        look_at(entry->first, entry->second);
      }
      for (entry = others.lower_bound(piece.begin - std::min(piece.begin, longest));
           entry != others.end() && entry->first < piece.end; ++entry) {
        look_at(entry->first, entry->second);
      }
    }
  }
}

void Shadow::add(const std::shared_ptr<const Access>& access) {
  const Piece& piece = access->piece;
  OfLane& lane = lanes_[access->work->lane];
  lane.latest = std::max(lane.latest, access->work->tick());
  bytes_ += bytes_of(*access);
  if (piece.bits || piece.is_partial || piece.may_only_read) {
    add_other(lane, access);
  } else {
    add_whole(lane.by_use[static_cast<unsigned>(piece.use)], access);
  }
}

void Shadow::add_whole(Accesses& accesses, const std::shared_ptr<const Access>& access) {
  auto& whole = accesses.whole;
  const Range range = access->piece;
  const auto split_at = [&](Address at) {
    const auto next = whole.lower_bound(at);
    if (next == whole.begin() || std::prev(next)->second.end <= at) {
      return next;
    }
    const Entry rest = std::prev(next)->second;
    std::prev(next)->second.end = at;
    return whole.emplace_hint(next, at, rest);
  };
  const auto first = split_at(range.begin);
  const auto after = split_at(range.end);
  Entry added{range.end, access};
  for (auto old = first; old != after && access->piece.constant != 0; ++old) {
    const Entry& entry = old->second;
    const auto& other =
        store_the_same(access->piece, entry.access->piece) ? entry.replaced : entry.access;
    if (other && (!added.replaced || other->work->tick() > added.replaced->work->tick())) {
      added.replaced = other;
    }
  }
  whole.emplace_hint(whole.erase(first, after), range.begin, std::move(added));
}

void Shadow::add_other(OfLane& lane, const std::shared_ptr<const Access>& access) {
  const Piece& piece = access->piece;
  Accesses& accesses = lane.by_use[static_cast<unsigned>(piece.use)];
  auto& others = accesses.others;
  std::size_t kept = 0;
  for (auto [entry, last] = others.equal_range(piece.begin); entry != last;) {
    const bool is_replaced = replaces(piece, entry->second.access->piece);
    kept += is_replaced ? 0 : 1;
    entry = is_replaced ? others.erase(entry) : std::next(entry);
  }
  if (kept >= kMaxAtOnePlace) {
    const auto oldest = others.lower_bound(piece.begin);
    lane.forgotten = std::max(lane.forgotten, oldest->second.access->work->tick());
    others.erase(oldest);
  }
  others.emplace(piece.begin, Entry{piece.end, access});
  accesses.longest = std::max(accesses.longest, piece.size());
}

bool Shadow::has_forgotten(const Work& work) const {
  return std::any_of(lanes_.begin(), lanes_.end(), [&](const auto& lane) {
    return lane.second.forgotten > work.clock.of(lane.first).seen;
  });
}

template <typename Predicate>
void Shadow::drop_if(Predicate predicate) {
  bytes_ = 0;
  for (auto& [number, lane] : lanes_) {
    for (Accesses& accesses : lane.by_use) {
      for (auto* entries : {&accesses.whole, &accesses.others}) {
        for (auto entry = entries->begin(); entry != entries->end();) {
          const bool drops = predicate(lane, *entry->second.access->work);
          bytes_ += drops ? 0 : bytes_of(*entry->second.access);
          entry = drops ? entries->erase(entry) : std::next(entry);
        }
      }
    }
  }
}

void Shadow::sweep(const VectorClock& known) {
  Serial oldest = ~Serial{0};
  Serial newest = 0;
  drop_if([&](OfLane& /*lane*/, const Work& work) {
    oldest = work.is_known_to(known) ? oldest : std::min(oldest, work.serial);
    newest = std::max(newest, work.serial);
    return work.is_known_to(known);
  });
  while (bytes_ > max_bytes_ / 2) {
    oldest += (newest - oldest) / 2 + 1;
    drop_if([&](OfLane& lane, const Work& work) {
      lane.forgotten = std::max(lane.forgotten, work.serial < oldest ? work.tick() : 0);
      return work.serial < oldest;
    });
  }
  next_sweep_ = bytes_ + std::max(bytes_, max_bytes_ / 32);
}

}  // namespace synclab::races
