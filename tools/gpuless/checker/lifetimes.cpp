#include "lifetimes.hpp"

#include <map>
#include <mutex>

#include "actor.hpp"

namespace gpuless {
namespace {

struct Followed {
  SpinLock lock;
  std::map<Address, std::weak_ptr<Lifetime>> at;
};

std::atomic<bool> g_any_followed = false;

}  // namespace

std::shared_ptr<const Lifetime> follow_lifetime(Address at) {
  auto& followed = the<Followed>();
  const std::scoped_lock lock(followed.lock);
  std::shared_ptr<Lifetime> lifetime = followed.at[at].lock();
  if (!lifetime) {
    followed.at[at] = lifetime = std::make_shared<Lifetime>();
    lifetime->at = at;
  }
  g_any_followed = true;
  return lifetime;
}

void end_lifetimes(Range range) {
  if (!g_any_followed.load(std::memory_order_relaxed)) {
    return;
  }
  const Watching runtime(nullptr);
  auto& followed = the<Followed>();
  const std::scoped_lock lock(followed.lock);
  auto next = followed.at.lower_bound(range.begin);
  for (; next != followed.at.end() && range.holds(next->first); next = followed.at.erase(next)) {
    if (const auto lifetime = next->second.lock()) {
      lifetime->end = here();
    }
  }
  g_any_followed = !followed.at.empty();
}

}  // namespace gpuless
