// The program's allocations.
#pragma once

#include <map>

#include "work.hpp"

namespace synclab::races {

struct Buffer : Range {
  Side side = Side::device;
  Site site = 0;
  bool is_pools = false;
  bool is_registered = false;    // Pinned by cudaHostRegister, so it shares pages with anything.
  bool is_drivers = false;       // CUDA's own, which it keeps in order itself.
  bool is_being_set_up = false;  // By a library of NVIDIA's, which has yet to clear it.
  std::shared_ptr<const VectorClock> freed{};  // If it is back in its pool: when.
};

class Buffers {
 public:
  // It replaces those that it overlaps, and returns when they were freed.
  VectorClock add(const Buffer& buffer) {
    VectorClock freed;
    while (const Buffer* old = first_in(buffer)) {
      const Buffer whole = *old;
      all_.erase(whole.begin);
      if (whole.freed) {
        freed.join(*whole.freed);
        keep_part(whole, {whole.begin, buffer.begin});
        keep_part(whole, {buffer.end, whole.end});
      }
    }
    keep_part(buffer, buffer);
    return freed;
  }
  void remove(Address begin) { all_.erase(begin); }

  [[nodiscard]] Buffer* at(Address address) { return first_in({address, address + 1}); }
  [[nodiscard]] Buffer* first_in(Range range) {
    auto next = all_.upper_bound(range.begin);
    if (next != all_.begin() && std::prev(next)->second.meets(range)) {
      --next;
    }
    return next != all_.end() && next->second.meets(range) ? &next->second : nullptr;
  }
  [[nodiscard]] Side side_of(Address address) {
    const Buffer* buffer = at(address);
    return buffer != nullptr ? buffer->side : Side::pageable;
  }

 private:
  void keep_part(Buffer buffer, Range part) {
    if (part.begin < part.end) {
      static_cast<Range&>(buffer) = part;
      all_.emplace(part.begin, std::move(buffer));
    }
  }

  std::map<Address, Buffer> all_;
};

}  // namespace synclab::races
