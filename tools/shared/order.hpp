// CUDA's rules of order, for the GPU-less runtime and for `synclab races`. They are those of "API
// synchronization behavior" and "Stream synchronization behavior" in the runtime's reference.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace synclab {

// Whether CUDA's documents promise a wait, an H100 only happens to make it, or it orders nothing.
enum class Promise : std::uint8_t { documented, seen, none };

struct Known {
  std::uint32_t promised = 0;  // By CUDA's documents.
  std::uint32_t seen = 0;      // Also by calls that block on an H100, and need not.
  std::uint32_t seen_by = 0;   // The site of the last of those calls.
};

// How far each thread and stream had come, as far as the clock's owner knows.
class VectorClock {
 public:
  [[nodiscard]] Known of(std::uint32_t actor) const {
    return actor < known_.size() ? known_[actor] : Known{};
  }
  [[nodiscard]] std::uint32_t actors() const { return static_cast<std::uint32_t>(known_.size()); }

  void set(std::uint32_t actor, std::uint32_t tick) {
    known_.resize(std::max<std::size_t>(known_.size(), actor + 1));
    known_[actor].promised = known_[actor].seen = tick;
  }
  void advance(std::uint32_t actor) { set(actor, of(actor).promised + 1); }

  // With `unpromised`, the knowledge comes from the blocking of the call at that site.
  void join(const VectorClock& other, const std::uint32_t* unpromised = nullptr) {
    known_.resize(std::max(known_.size(), other.known_.size()));
    for (std::size_t actor = 0; actor < other.known_.size(); ++actor) {
      Known& mine = known_[actor];
      const Known& theirs = other.known_[actor];
      if (unpromised == nullptr) {
        mine.promised = std::max(mine.promised, theirs.promised);
      }
      if (theirs.seen > mine.seen) {
        mine.seen = theirs.seen;
        mine.seen_by = unpromised != nullptr ? *unpromised : theirs.seen_by;
      }
    }
  }

 private:
  std::vector<Known> known_;
};

enum class StreamKind : std::uint8_t { legacy, blocking, non_blocking };

// Work in the legacy default stream and work in a blocking stream wait for each other.
constexpr bool are_linked(StreamKind one, StreamKind other) {
  return one != other && one != StreamKind::non_blocking && other != StreamKind::non_blocking;
}

// A wait for the legacy stream is also one for the streams that are linked to it, but not the
// other way round.
constexpr bool wait_covers(StreamKind waited_for, StreamKind other) {
  return waited_for == StreamKind::legacy && are_linked(waited_for, other);
}

enum class Side : std::uint8_t { pageable, pinned, device, managed };

// What a call that queues work makes the host wait for.
struct HostWait {
  enum class For : std::uint8_t { nothing, earlier_work, own_work };

  For what = For::nothing;
  Promise promise = Promise::none;
  const char* why = "";  // It ends the sentence "It waits".
};

// The source is read during the call, and the data arrive in their turn. Lab 01 saw an H100 stage
// up to 2 MiB without waiting.
constexpr bool is_staged(Side to, Side from, bool async, std::size_t bytes) {
  return from == Side::pageable && to == Side::device && (!async || bytes <= std::size_t{2} << 20U);
}

constexpr HostWait wait_of_copy(Side to, Side from, bool async, std::size_t bytes) {
  using For = HostWait::For;
  const auto on_host = [](Side side) { return side == Side::pageable || side == Side::pinned; };
  if (is_staged(to, from, async, bytes)) {
    return {async ? For::nothing : For::earlier_work, Promise::documented,
            "for the stream's earlier work, but not for the data to arrive"};
  }
  if (on_host(to) && on_host(from)) {
    return {For::own_work, Promise::documented, "for the copy, as any copy within the host does"};
  }
  if (!async && (to != Side::device || from != Side::device)) {
    return {For::own_work, Promise::documented,
            "for the copy, and so for the stream's earlier work"};
  }
  if (to == Side::pageable || from == Side::pageable) {
    // On a GH200 a download does not wait, so here its wait gives no order at all.
    return {For::own_work, to == Side::pageable ? Promise::none : Promise::seen,
            "for the copy, because the host's memory is pageable"};
  }
  return {};
}

constexpr HostWait wait_of_memset(Side to, bool async) {
  if (async || to == Side::device) {
    return {};
  }
  return {HostWait::For::own_work, Promise::documented,
          "for the memset, because the host can reach its target"};
}

}  // namespace synclab
