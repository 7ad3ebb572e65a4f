#include "work.hpp"

#include <tuple>

namespace synclab::races {
namespace {

constexpr std::size_t kMaxRuns = 32;  // A page with more stays a mask.
constexpr std::size_t kMaxRows = 16384;

// The first bit from `from` on that has this value, or the number of bits.
std::uint64_t find_bit(const std::vector<Word>& words, std::uint64_t from, bool value) {
  for (std::uint64_t index = from / 64; index < words.size(); ++index) {
    Word word = value ? words[index] : ~words[index];
    word &= index == from / 64 ? ~Word{0} << from % 64 : ~Word{0};
    if (word != 0) {
      return 64 * index + __builtin_ctzll(word);
    }
  }
  return 64 * words.size();
}

Address origin_of(const Piece& piece) {
  return piece.begin >> piece.shift >> 6U << 6U << piece.shift;
}

}  // namespace

Address Piece::next_from(Address at) const {
  at = std::max(at, begin);
  if (bits && at < end) {
    const Address origin = origin_of(*this);
    at = std::max(at, origin + (find_bit(*bits, (at - origin) >> shift, true) << shift));
  }
  return std::min(at, end);
}

Address first_shared(const Piece& one, const Piece& other, Range range) {
  const Address end = std::min({range.end, one.end, other.end});
  for (Address at = one.next_from(range.begin); at < end;) {
    const Address theirs = other.next_from(at);
    if (theirs == at) {
      return at;
    }
    at = one.next_from(theirs);
  }
  return range.end;
}

bool store_the_same(const Piece& one, const Piece& other) {
  const bool same_bytes = one.begin == other.begin && one.end == other.end;
  return (one.constant != 0 && other.constant != 0 && is_constant(one.constant | other.constant)) ||
         (same_bytes && one.sum != 0 && ((one.sum ^ other.sum) & 0xFFFFFFFF) == 0);
}

void add_record(Key key, Extent extent, std::vector<Word> words, Word constant, Word sum,
                Pieces& pieces) {
  const unsigned shift = key.shift();
  Piece piece({key.address() + (Address{extent.first} << shift),
               key.address() + ((Address{extent.last} + 1) << shift)},
              key.use());
  piece.constant = constant;
  piece.sum = constant != 0 ? sum : 0;
  piece.shift = shift;
  const Address origin = origin_of(piece);
  const std::size_t before = pieces.size();
  std::uint64_t bit = find_bit(words, 0, true);
  for (; bit < 64 * words.size() && pieces.size() - before < kMaxRuns;) {
    const std::uint64_t after = find_bit(words, bit, false);
    pieces.push_back(piece);
    pieces.back().begin = origin + (bit << shift);
    pieces.back().end = origin + (after << shift);
    bit = find_bit(words, after, true);
  }
  if (bit < 64 * words.size()) {
    pieces.erase(pieces.begin() + static_cast<std::ptrdiff_t>(before), pieces.end());
    piece.bits = std::make_shared<const std::vector<Word>>(std::move(words));
  }
  if (pieces.size() == before) {
    pieces.push_back(piece);
  }
}

void add_rows(Piece row, std::vector<Stride> strides, Pieces& pieces) {
  std::sort(strides.begin(), strides.end(),
            [](Stride one, Stride other) { return one.bytes < other.bytes; });
  std::vector<Address> offsets{0};
  for (const auto [count, bytes] : strides) {
    if (count == 0 || row.size() == 0) {
      return;
    }
    if (bytes <= row.size() && offsets.size() == 1) {
      row.end += (count - 1) * bytes;
    } else if (count > kMaxRows / offsets.size()) {
      row.end += offsets.back() + (count - 1) * bytes;
      row.is_partial = true;
      offsets = {0};
    } else {
      for (std::size_t index = 0, inner = offsets.size(); index < (count - 1) * inner; ++index) {
        offsets.push_back(offsets[index] + bytes);
      }
    }
  }
  for (std::size_t index = 0; index < offsets.size() && row.size() != 0; ++index) {
    pieces.push_back(row);
    pieces.back().begin += offsets[index];
    pieces.back().end += offsets[index];
  }
}

void merge(Pieces& pieces) {
  const auto sort_of = [](const Piece& piece) {
    return std::tuple(piece.use, piece.is_partial, piece.may_only_read, piece.bits != nullptr,
                      is_constant(piece.constant) ? piece.constant : 0);
  };
  std::sort(pieces.begin(), pieces.end(), [&](const Piece& one, const Piece& other) {
    return std::tuple(sort_of(one), one.begin, one.end) <
           std::tuple(sort_of(other), other.begin, other.end);
  });
  Pieces merged;
  for (Piece& piece : pieces) {
    if (!merged.empty() && !piece.bits && !piece.is_partial &&
        sort_of(merged.back()) == sort_of(piece) && piece.begin <= merged.back().end) {
      Piece& last = merged.back();
      last.end = std::max(last.end, piece.end);
      last.sum = last.sum != 0 && piece.sum != 0 ? last.sum + piece.sum : 0;
    } else {
      merged.push_back(std::move(piece));
    }
  }
  pieces = std::move(merged);
}

}  // namespace synclab::races
