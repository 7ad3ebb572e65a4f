// A vector clock: how far each thread and stream had come, as far as its owner knows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sites.hpp"

namespace gpuless {

struct Known {
  std::uint32_t promised = 0;  // By CUDA's documents.
  std::uint32_t seen = 0;      // Also by calls that block on an H100, and need not.
  Site seen_by = 0;            // The last of those calls.
};

class Clock {
 public:
  [[nodiscard]] Known of(std::uint32_t actor) const {
    return actor < known_.size() ? known_[actor] : Known{};
  }

  void advance(std::uint32_t actor) {
    known_.resize(std::max<std::size_t>(known_.size(), actor + 1));
    known_[actor].seen = ++known_[actor].promised;
  }

  // With `unpromised`, the knowledge comes from that call's blocking.
  void join(const Clock& other, const Site* unpromised = nullptr) {
    known_.resize(std::max(known_.size(), other.known_.size()));
    for (std::size_t i = 0; i < other.known_.size(); ++i) {
      Known& mine = known_[i];
      const Known& theirs = other.known_[i];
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

}  // namespace gpuless
