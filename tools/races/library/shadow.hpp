// For each lane and each use, the last access to each byte. If that is in order with new work, the
// lane's earlier ones are too.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "work.hpp"

namespace synclab::races {

class Shadow {
 public:
  explicit Shadow(std::size_t max_bytes = std::size_t{256} << 20U) : max_bytes_(max_bytes) {}

  // Calls `meet` for each access in no order with this one that shares a byte, if one writes.
  // It returns whether both stored the same, and then gets the write that that one replaced.
  using Meet = std::function<bool(const Access& stored, Address at)>;
  void compare(const Access& access, const Meet& meet) const;
  void add(const std::shared_ptr<const Access>& access);

  // Whether accesses that are in no order with this work were dropped for want of room.
  [[nodiscard]] bool has_forgotten(const Work& work) const;

  // Drops what `known` includes, since all work to come is after that. Then it drops the oldest.
  [[nodiscard]] bool wants_sweep() const { return bytes_ > next_sweep_; }
  void sweep(const VectorClock& known);

 private:
  struct Entry {
    Address end;
    std::shared_ptr<const Access> access;
    std::shared_ptr<const Access> replaced{};  // The last write here of another value.
  };
  struct Accesses {
    std::multimap<Address, Entry> whole;  // These do not overlap.
    // Masked or doubtful, so they hide no earlier access. None is longer than `longest`.
    std::multimap<Address, Entry> others;
    std::uint64_t longest = 0;
  };
  struct OfLane {
    std::array<Accesses, 8> by_use;
    std::uint32_t latest = 0;
    std::uint32_t forgotten = 0;
  };

  static void add_whole(Accesses& accesses, const std::shared_ptr<const Access>& access);
  static void add_other(OfLane& lane, const std::shared_ptr<const Access>& access);
  template <typename Predicate>
  void drop_if(Predicate predicate);

  std::map<Lane, OfLane> lanes_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;  // At the last sweep, and all that has been added since.
  std::size_t next_sweep_ = 0;
};

}  // namespace synclab::races
