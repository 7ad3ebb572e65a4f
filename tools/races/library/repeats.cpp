#include "repeats.hpp"

#include <utility>

namespace synclab::races {
namespace {

constexpr std::uint64_t kAloneFor = 1000;  // So a short program is always marked whole.
constexpr std::size_t kMaxBytes = std::size_t{128} << 20U;

bool has_same_bytes(const Piece& one, const Piece& other) {
  return one.begin == other.begin && one.end == other.end && one.use == other.use &&
         (one.bits && other.bits ? *one.bits == *other.bits : one.bits == other.bits);
}

}  // namespace

const Pieces* Repeats::footprint_of(Word key, std::uint32_t stream) const {
  const auto found = known_.find(key);
  const bool may = !has_given_up_ && alone_ >= kAloneFor && stream == stream_;
  return may && found != known_.end() && found->second.is_confirmed ? &found->second.pieces
                                                                    : nullptr;
}

void Repeats::learn(Word key, const Pieces& pieces) {
  if (bytes_ > kMaxBytes) {
    known_.clear();
    bytes_ = 0;
  }
  const auto [entry, is_new] = known_.try_emplace(key);
  Known& known = entry->second;
  known.is_confirmed = !is_new && std::equal(pieces.begin(), pieces.end(), known.pieces.begin(),
                                             known.pieces.end(), has_same_bytes);
  if (!known.is_confirmed) {
    known.pieces = pieces;
    bytes_ += sizeof(Known) + sizeof(Piece);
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

WorkPtr Repeats::note(const Work& work, bool is_alone) {
  stream_ = work.stream;
  alone_ = is_alone ? alone_ + 1 : 0;
  if (!is_alone && !known_.empty()) {
    known_ = {};
    bytes_ = 0;
  }
  if (!last_reuse_ || last_reuse_->is_known_to(work.clock)) {
    return nullptr;
  }
  has_given_up_ = true;
  return std::exchange(last_reuse_, nullptr);
}

}  // namespace synclab::races
