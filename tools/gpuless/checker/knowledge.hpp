// What a kernel's thread has learnt through fences and flags, of other threads and of the host.
//
// A vector clock would need an entry for each of a million threads. So knowledge is a node in a
// graph that only grows: passing it on takes one step, and a question searches back from the node.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "clock.hpp"
#include "stamps.hpp"

namespace gpuless {

using Knowledge = std::uint32_t;  // A node. 0 knows nothing.

// The threads that a fact is about.
enum class Extent : std::uint8_t { thread, warp, block, grid, nobody };

class KnowledgeGraph {
 public:
  explicit KnowledgeGraph(StampLayout layout) : layout_(layout) {}

  // `before`, and the accesses that the thread, warp, block or grid of `limit` made before it.
  Knowledge with_fact(Knowledge before, Extent extent, Stamp limit);

  // `before`, and what the clock knows of the host and the streams.
  Knowledge with_clock(Knowledge before, const Clock& clock);

  Knowledge join(Knowledge one, Knowledge other) {
    return one == other || other == 0 ? one : one == 0 ? other : join_distinct(one, other);
  }

  bool covers(Knowledge knowledge, Stamp access);
  Clock clock_of(Knowledge knowledge);

 private:
  struct Node {
    Stamp limit;
    Knowledge parents[2];
    std::uint32_t clock;  // Of all that it descends from.
    Extent extent;
  };

  // How far the last question's search came. The next is most often about the same node.
  struct Search {
    Knowledge root = 0;
    std::vector<Knowledge> queue;
    std::size_t next = 0;
    std::unordered_set<Knowledge> queued;
    std::unordered_map<Stamp, Stamp> limits;  // For each group of threads, the latest time.
  };

  Knowledge join_distinct(Knowledge one, Knowledge other);
  Knowledge add(const Node& node);
  std::uint32_t joined_clock(std::uint32_t known, const Clock& clock);
  [[nodiscard]] Stamp group_of(Extent extent, Stamp stamp) const;

  StampLayout layout_;
  SpinLock lock_;
  std::deque<Node> nodes_{{0, {0, 0}, 0, Extent::nobody}};
  std::deque<Clock> clocks_{1};
  Search search_;
  // A node that was found to cover an access. A long queue for a lock then searches no further.
  std::unordered_map<Stamp, Knowledge> proofs_;
};

}  // namespace gpuless
