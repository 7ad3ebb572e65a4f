// What one thread has learned about the places where it waits.
#pragma once

#include <array>
#include <cstdlib>
#include <new>

#include "driver.hpp"
#include "synclab/wait/learner.hpp"

namespace synclab::exec {

// The library links no libstdc++, and so has no operator new. Null if there is no memory.
template <typename T>
T* make() {
  void* memory = std::malloc(sizeof(T));
  return memory != nullptr ? new (memory) T() : nullptr;
}

class CallSites {
 public:
  static constexpr std::size_t kMaxSites = 64;

  CallSites() = default;
  CallSites(const CallSites&) = delete;
  CallSites& operator=(const CallSites&) = delete;
  ~CallSites() {
    for (const Site& site : sites_) {
      std::free(site.learner);
    }
  }

  // A new place takes over from the one that has gone unused for longest.
  detail::Learner* at(Word key) {
    Site* chosen = sites_.data();
    for (Site& site : sites_) {
      if (site.learner != nullptr && site.key == key) {
        site.used = ++uses_;
        return site.learner;
      }
      chosen = site.used < chosen->used ? &site : chosen;
    }
    std::free(chosen->learner);
    *chosen = {key, ++uses_, make<detail::Learner>()};
    return chosen->learner;
  }

 private:
  struct Site {
    Word key;
    std::uint64_t used;
    detail::Learner* learner;
  };
  std::array<Site, kMaxSites> sites_{};
  std::uint64_t uses_ = 0;
};

}  // namespace synclab::exec
