// What is compared: a piece of work, with its place in CUDA's order, and the bytes that it used.
#pragma once

#include <memory>
#include <vector>

#include "../../shared/order.hpp"
#include "../device/footprint_table.hpp"

namespace synclab::races {

using Address = std::uint64_t;
using Site = std::uint32_t;    // A call stack. 0 is nowhere.
using Serial = std::uint64_t;  // Calls are numbered as the host makes them.

// A lane does one thing after another: it is a stream, a branch of a graph, or all host threads.
using Lane = std::uint32_t;
inline constexpr Lane kHost = 0;

struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] bool meets(Range other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] bool holds(Range other) const { return begin <= other.begin && other.end <= end; }
};

enum class Kind : std::uint8_t { host, host_function, kernel, copy, memset, allocation, flag };

struct Work {
  Kind kind = Kind::host;
  const char* name = "";
  Site site = 0;
  Site replayed = 0;  // If it is a graph's node: the launch of the graph.
  Serial serial = 0;
  Serial replay = 0;         // The same for all nodes of one launch.
  std::uint32_t stream = 0;  // The number that the reports know it by. 0 is the host.
  Lane lane = kHost;
  VectorClock clock;  // It includes this work.

  [[nodiscard]] std::uint32_t tick() const { return clock.of(lane).seen; }
  [[nodiscard]] bool is_known_to(const VectorClock& other) const {
    return other.of(lane).seen >= tick();
  }
};
using WorkPtr = std::shared_ptr<const Work>;

constexpr bool writes(Use use) { return use != Use::read && use != Use::poll; }

inline constexpr std::uint64_t kLargestFlags = 1024;  // More is data, even if it is volatile.

struct Piece : Range {
  Piece(Range range, Use its_use) : Range(range), use(its_use) {}

  // The first byte from `at` on that it really has, or `end`.
  [[nodiscard]] Address next_from(Address at) const;

  Use use;
  bool is_partial = false;     // It used some of these bytes, and which is not known.
  bool may_only_read = false;  // A write that may be a read.
  bool may_be_lock = false;    // An atomic that does more than count.
  Word constant = 0;           // See constant_of().
  Word sum = 0;                // Of what a kernel stored. 0 if that is not known.

  // If it has gaps: a bit for each unit, from `begin` rounded down to 64 units.
  std::shared_ptr<const std::vector<Word>> bits;
  unsigned shift = 0;
};
using Pieces = std::vector<Piece>;

struct Access {
  WorkPtr work;
  Piece piece;
};

// The first byte within `range` that both have, or `range.end`.
Address first_shared(const Piece& one, const Piece& other, Range range);

bool store_the_same(const Piece& one, const Piece& other);

// Adds what a record of the ring holds.
void add_record(Key key, Extent extent, std::vector<Word> words, Word constant, Word sum,
                Pieces& pieces);

// One dimension of an array, beyond its rows.
struct Stride {
  std::uint64_t count, bytes;
};
// Adds `row` and its repeats. If they are too many, it adds what lies around them all as partial.
void add_rows(Piece row, std::vector<Stride> strides, Pieces& pieces);

// Sorts them, and joins those that touch.
void merge(Pieces& pieces);

}  // namespace synclab::races
