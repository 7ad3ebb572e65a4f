// A vector clock: how far each thread and stream had come, as far as its owner knows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sites.hpp"

namespace gpuless {

struct Known {
  std::uint32_t promised = 0;  // By CUDA's documents.
  std::uint32_t seen = 0;      // Also by calls that block on an H100, and need not.
  Site seen_by = 0;            // The last of those calls.
};

class LaunchRecord;

// A kernel's flag tells of only those of its accesses that came before the flag's fence.
struct PartOfKernel {
  std::uint32_t actor;
  std::uint32_t tick;
  std::weak_ptr<LaunchRecord> launch;
  std::map<Address, std::uint32_t> flags;  // The Knowledge at each. A higher one includes a lower.
};

class Clock {
 public:
  [[nodiscard]] Known of(std::uint32_t actor) const {
    return actor < known_.size() ? known_[actor] : Known{};
  }

  void advance(std::uint32_t actor);

  // With `unpromised`, the knowledge comes from that call's blocking.
  void join(const Clock& other, const Site* unpromised = nullptr);
  [[nodiscard]] bool includes(const Clock& other) const;

  // Steps back to just before the kernel, and adds the part.
  void know_in_part(PartOfKernel part);
  void drop_part_of(std::uint32_t actor);
  [[nodiscard]] const PartOfKernel* part_of(std::uint32_t actor) const;

 private:
  std::vector<Known> known_;
  std::vector<PartOfKernel> parts_;  // At most one for each stream.
};

}  // namespace gpuless
