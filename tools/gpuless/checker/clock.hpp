// A vector clock that can also know a part of a kernel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "../../shared/order.hpp"
#include "sites.hpp"

namespace gpuless {

using synclab::Known;

class LaunchRecord;

// A kernel's flag tells of only those of its accesses that came before the flag's fence.
struct PartOfKernel {
  std::uint32_t actor;
  std::uint32_t tick;
  std::weak_ptr<LaunchRecord> launch;
  std::map<Address, std::uint32_t> flags;  // The Knowledge at each. A higher one includes a lower.
};

class Clock : synclab::VectorClock {
 public:
  using VectorClock::advance;
  using VectorClock::of;

  // With `unpromised`, the knowledge comes from that call's blocking.
  void join(const Clock& other, const Site* unpromised = nullptr);
  [[nodiscard]] bool includes(const Clock& other) const;

  // Steps back to just before the kernel, and adds the part.
  void know_in_part(PartOfKernel part);
  void drop_part_of(std::uint32_t actor);
  [[nodiscard]] const PartOfKernel* part_of(std::uint32_t actor) const;

 private:
  std::vector<PartOfKernel> parts_;  // At most one for each stream.
};

}  // namespace gpuless
