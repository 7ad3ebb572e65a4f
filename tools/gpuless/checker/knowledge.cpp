#include "knowledge.hpp"

#include <mutex>

#include "problems.hpp"

namespace gpuless {
namespace {

constexpr std::size_t kMaxNodes = 20'000'000;
constexpr std::size_t kMaxProofs = 1'000'000;

}  // namespace

Knowledge KnowledgeGraph::add(const Node& node) {
  if (nodes_.size() == kMaxNodes) {
    give_up("A kernel has more fences than the checker can remember. Try it with fewer threads.");
  }
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

std::uint32_t KnowledgeGraph::joined_clock(std::uint32_t known, const Clock& clock) {
  if (clocks_[known].includes(clock)) {
    return known;
  }
  clocks_.push_back(clocks_[known]);
  clocks_.back().join(clock);
  return clocks_.size() - 1;
}

Knowledge KnowledgeGraph::with_fact(Knowledge before, Extent extent, Stamp limit) {
  const std::scoped_lock lock(lock_);
  return add({limit, {before, 0}, nodes_[before].clock, extent});
}

Knowledge KnowledgeGraph::with_clock(Knowledge before, const Clock& clock) {
  const std::scoped_lock lock(lock_);
  const std::uint32_t both = joined_clock(nodes_[before].clock, clock);
  return both == nodes_[before].clock ? before : add({0, {before, 0}, both, Extent::nobody});
}

Knowledge KnowledgeGraph::join_distinct(Knowledge one, Knowledge other) {
  std::unique_lock lock(lock_);
  const auto [older, newer] = std::minmax(one, other);
  if (nodes_[newer].parents[0] == older || nodes_[newer].parents[1] == older) {
    return newer;
  }
  const auto [first, last] = std::minmax(nodes_[one].clock, nodes_[other].clock);
  return add({0, {newer, older}, joined_clock(last, clocks_[first]), Extent::nobody});
}

Clock KnowledgeGraph::clock_of(Knowledge knowledge) {
  const std::scoped_lock lock(lock_);
  return clocks_[nodes_[knowledge].clock];
}

Stamp KnowledgeGraph::group_of(Extent extent, Stamp stamp) const {
  const Stamp block = extent != Extent::grid ? layout_.start_of(layout_.block_of(stamp)) : 0;
  const unsigned within = extent == Extent::thread ? thread_of(stamp)
                          : extent == Extent::warp ? warp_of(stamp)
                                                   : 0;
  return block | within << 3U | static_cast<unsigned>(extent);
}

bool KnowledgeGraph::covers(Knowledge knowledge, Stamp access) {
  if (knowledge == 0) {
    return false;
  }
  const std::scoped_lock lock(lock_);
  if (search_.root != knowledge) {
    search_ = {knowledge, {knowledge}, 0, {0, knowledge}, {}};
  }
  const Stamp time = layout_.time_of(access);
  for (const Extent extent : {Extent::thread, Extent::warp, Extent::block, Extent::grid}) {
    const auto found = search_.limits.find(group_of(extent, access));
    if (found != search_.limits.end() && time < found->second) {
      return true;
    }
  }
  if (proofs_.size() > kMaxProofs) {
    proofs_.clear();
  }
  Knowledge& proof = proofs_[access >> kThreadShift];
  bool covered = proof != 0 && search_.queued.count(proof) != 0;
  while (!covered && search_.next < search_.queue.size()) {
    const Node& node = nodes_[search_.queue[search_.next++]];
    if (node.extent != Extent::nobody) {
      const Stamp group = group_of(node.extent, node.limit);
      Stamp& limit = search_.limits[group];
      limit = std::max(limit, layout_.time_of(node.limit));
      covered = group == group_of(node.extent, access) && time < limit;
    }
    for (const Knowledge parent : node.parents) {
      if (search_.queued.insert(parent).second) {
        search_.queue.push_back(parent);
        covered = covered || parent == proof;
      }
    }
  }
  proof = covered ? knowledge : proof;
  return covered;
}

}  // namespace gpuless
