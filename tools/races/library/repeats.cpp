#include "repeats.hpp"

#include <utility>

namespace synclab::races {
namespace {

constexpr std::uint64_t kFirstLaunches = 1000;  // So a short program is always marked whole.
constexpr std::size_t kMaxBytes = std::size_t{128} << 20U;
constexpr std::size_t kMaxRecent = 4096;

bool has_same_bytes(const Piece& one, const Piece& other) {
  return one.begin == other.begin && one.end == other.end && one.use == other.use &&
         (one.bits && other.bits ? *one.bits == *other.bits : one.bits == other.bits);
}

}  // namespace

const Pieces* Repeats::footprint_of(Word key) const {
  const auto found = known_.find(key);
  const bool may = !has_given_up_ && launches_ >= kFirstLaunches && found != known_.end() &&
                   found->second.is_confirmed && !found->second.was_overlapped;
  return may ? &found->second.pieces : nullptr;
}

Repeats::Known& Repeats::entry_for(Word key) {
  if (bytes_ > kMaxBytes) {
    known_ = {};
    bytes_ = launches_ = 0;
  }
  bytes_ += known_.count(key) == 0 ? 2 * sizeof(Known) : 0;
  return known_[key];
}

void Repeats::learn(Word key, const Pieces& pieces) {
  Known& known = entry_for(key);
  known.is_confirmed = std::equal(pieces.begin(), pieces.end(), known.pieces.begin(),
                                  known.pieces.end(), has_same_bytes);
  if (!known.is_confirmed) {
    known.pieces = pieces;
  }
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    Piece& kept = known.pieces[index];
    kept.constant |= pieces[index].constant;
    kept.sum = kept.sum == pieces[index].sum ? kept.sum : 0;
    if (!known.is_confirmed) {
      bytes_ += sizeof(Piece) + (kept.bits ? kept.bits->size() * sizeof(Word) : 0);
    }
  }
}

void Repeats::launched(Word key, const WorkPtr& work, bool is_alone, bool is_reused) {
  ++launches_;
  Recent& recent = lanes_[work->lane];
  recent.launches.emplace_back(work->tick(), key);
  if (recent.launches.size() > kMaxRecent) {
    recent.launches.pop_front();
  }
  recent.last_reuse = is_reused ? work : recent.last_reuse;
  if (!is_alone) {
    entry_for(key).was_overlapped = true;
  }
}

WorkPtr Repeats::note(const Work& work) {
  WorkPtr overlapped;
  for (auto& [lane, recent] : lanes_) {
    auto& launches = recent.launches;
    for (; !launches.empty() && launches.back().first > work.clock.of(lane).seen;
         launches.pop_back()) {
      entry_for(launches.back().second).was_overlapped = true;
    }
    if (recent.last_reuse && !recent.last_reuse->is_known_to(work.clock)) {
      overlapped = std::exchange(recent.last_reuse, nullptr);
      has_given_up_ = true;
    }
  }
  return overlapped;
}

}  // namespace synclab::races
