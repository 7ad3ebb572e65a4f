#include "history.hpp"

#include <deque>
#include <mutex>

#include "problems.hpp"

namespace gpuless {
namespace {

// An access that a later one covers could only repeat that one's race. A few are kept all the
// same, so that the lines in a report do not depend on which side came first.
constexpr std::size_t kMaxCovered = 6;
constexpr std::size_t kMaxRecords = 3'000'000;

using Members = std::vector<std::uint32_t>;  // In ascending order.

struct Histories {
  SpinLock lock;
  std::deque<Access> accesses{1};
  std::map<Members, History> numbers{{{}, 0}};
  std::deque<const Members*> members{&numbers.begin()->first};
};

bool on_host(const Access& access) { return access.task.role == Role::host; }

// Two host threads are not checked. Two threads of one kernel are block_check.cpp's job.
bool conflict(const Access& earlier, const Access& later, bool ordered) {
  if (earlier.use == Use::free && later.use != Use::allocate) {
    return true;
  }
  return !ordered && !(on_host(earlier) && on_host(later)) &&
         (writes(earlier.use) || writes(later.use)) &&
         !(is_atomic(earlier.use) && is_atomic(later.use));
}

// Whether all that would race with the earlier races with the later too, and is as well explained.
bool covers(const Access& later, const Access& earlier) {
  const bool lasting = earlier.use == Use::leave || earlier.use == Use::free;
  return (writes(later.use) || !writes(earlier.use)) &&
         (!is_atomic(later.use) || is_atomic(earlier.use)) &&
         (!on_host(later) || on_host(earlier)) &&
         ((!lasting && later.use != Use::staged_read) || later.use == earlier.use);
}

}  // namespace

std::uint32_t number_access(Actor& actor, Use use, Address code) {
  if (actor.polled_at != 0) {
    actor.settle();
  }
  if (actor.released && !is_atomic(use)) {
    actor.advance();
  }
  const std::uint64_t place = place_key(actor, code);
  const std::uint64_t key = place + static_cast<unsigned>(use) * 0x94d049bb133111eb;
  const std::uint32_t tick = actor.clock.of(actor.id).promised;
  Actor::Recent& recent = actor.recent[key >> 56U];
  if (code != 0 && recent.key == key && recent.tick == tick) {
    return recent.access;
  }
  std::uint32_t& number = actor.accesses[key];
  if (number == 0 || code == 0) {
    const Site site = code != 0 ? here(place) : actor.task.site;
    auto& all = the<Histories>();
    std::unique_lock lock(all.lock);
    number = all.accesses.size();
    all.accesses.push_back({use, actor.id, tick, site, actor.task});
    if (number + all.members.size() > kMaxRecords) {
      lock.unlock();
      give_up("The program has more steps than the checker can remember. Try it with fewer.");
    }
  }
  recent = {key, tick, number};
  return number;
}

std::vector<Access> members_of(History history) {
  auto& all = the<Histories>();
  const std::scoped_lock lock(all.lock);
  std::vector<Access> members;
  for (const std::uint32_t member : *all.members[history]) {
    members.push_back(all.accesses[member]);
  }
  return members;
}

History extend(History history, std::uint32_t access, const Actor& actor, Address at,
               std::vector<Conflict>& conflicts) {
  auto& all = the<Histories>();
  const std::scoped_lock lock(all.lock);
  const Access& later = all.accesses[access];
  const Members& before = *all.members[history];
  Members after{access};
  std::size_t covered = 0;
  for (auto member = before.rbegin(); member != before.rend(); ++member) {
    if (*member == access) {
      continue;
    }
    const Access& earlier = all.accesses[*member];
    const Known known = actor.clock.of(earlier.actor);
    const bool ordered = known.promised >= earlier.tick;
    if (conflict(earlier, later, ordered)) {
      conflicts.push_back(
          {earlier, later, known, at, actor.clock.part_of(earlier.actor) != nullptr});
    }
    const bool repeats = earlier.site == later.site && earlier.task.site == later.task.site;
    if (!ordered || !covers(later, earlier) || (!repeats && ++covered <= kMaxCovered)) {
      after.push_back(*member);
    }
  }
  std::sort(after.begin(), after.end());
  const auto [found, is_new] = all.numbers.try_emplace(std::move(after), all.members.size());
  if (is_new) {
    all.members.push_back(&found->first);
  }
  return found->second;
}

}  // namespace gpuless
