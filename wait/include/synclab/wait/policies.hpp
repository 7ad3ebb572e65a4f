// A policy for each thread that uses a Waiter, so that none waits behind another or mixes its
// lengths with another's.
#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <mutex>
#include <thread>

#include "synclab/wait/linux_clock.hpp"
#include "synclab/wait/policy.hpp"

namespace synclab::detail {

class Policies {
  struct Slot;

 public:
  explicit Policies(double thrift) : thrift_(thrift) {
    slots_.emplace_back(Policy<LinuxClock>(thrift));
  }

  // The calling thread's policy, for as long as this lives. Giving it back takes no lock, since
  // that would be a library call on the way out of the wait.
  class Claim {
   public:
    explicit Claim(Policies& policies) : slot_(policies.take()) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { slot_.in_use.store(false, std::memory_order_release); }
    Policy<LinuxClock>* operator->() const { return &slot_.policy; }

   private:
    Slot& slot_;
  };

 private:
  // Beyond this many, a new thread takes over the policy that has been idle for longest.
  static constexpr std::size_t kMaxKept = 32;

  struct Slot {
    explicit Slot(Policy<LinuxClock> first) : policy(std::move(first)) {}
    Policy<LinuxClock> policy;
    std::thread::id owner;
    std::atomic<bool> in_use{false};
  };

  Slot& take() {
    const std::scoped_lock lock(mutex_);
    auto chosen = find_or_make(std::this_thread::get_id());
    chosen->owner = std::this_thread::get_id();
    chosen->in_use.store(true, std::memory_order_relaxed);
    slots_.splice(slots_.begin(), slots_, chosen);
    return *chosen;
  }

  // A new thread starts from what was learned last, as the next worker of a pool should.
  std::list<Slot>::iterator find_or_make(std::thread::id thread) {
    auto newest = slots_.end();
    auto oldest = slots_.end();
    for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) {
      if (!slot->in_use.load(std::memory_order_acquire)) {
        if (slot->owner == thread || slot->owner == std::thread::id()) {
          return slot;
        }
        newest = newest == slots_.end() ? slot : newest;
        oldest = slot;
      }
    }
    if (newest == slots_.end()) {
      return slots_.emplace(slots_.end(), Policy<LinuxClock>(thrift_));
    }
    if (slots_.size() < kMaxKept) {
      return slots_.emplace(slots_.end(), newest->policy);
    }
    oldest->policy = newest->policy;
    return oldest;
  }

  double thrift_;
  std::mutex mutex_;
  std::list<Slot> slots_;  // The one that was taken last comes first.
};

}  // namespace synclab::detail
