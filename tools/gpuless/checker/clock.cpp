#include "clock.hpp"

namespace gpuless {

void Clock::join(const Clock& other, const Site* unpromised) {
  VectorClock::join(other, unpromised);
  const auto is_whole = [&](const PartOfKernel& part) {
    return of(part.actor).promised >= part.tick;
  };
  parts_.erase(std::remove_if(parts_.begin(), parts_.end(), is_whole), parts_.end());
  for (const PartOfKernel& theirs : other.parts_) {
    if (unpromised != nullptr || is_whole(theirs)) {
      continue;
    }
    const auto mine = std::find_if(parts_.begin(), parts_.end(),
                                   [&](const auto& part) { return part.actor == theirs.actor; });
    if (mine == parts_.end()) {
      parts_.push_back(theirs);
      continue;
    }
    for (const auto& [flag, knowledge] : theirs.flags) {
      mine->flags[flag] = std::max(mine->flags[flag], knowledge);
    }
  }
}

bool Clock::includes(const Clock& other) const {
  for (std::uint32_t i = 0; i < other.actors(); ++i) {
    if (of(i).promised < other.of(i).promised) {
      return false;
    }
  }
  return std::all_of(other.parts_.begin(), other.parts_.end(), [&](const PartOfKernel& theirs) {
    const PartOfKernel* mine = part_of(theirs.actor);
    return of(theirs.actor).promised >= theirs.tick ||
           (mine != nullptr && std::includes(mine->flags.begin(), mine->flags.end(),
                                             theirs.flags.begin(), theirs.flags.end()));
  });
}

void Clock::know_in_part(PartOfKernel part) {
  set(part.actor, part.tick - 1);
  drop_part_of(part.actor);
  parts_.push_back(std::move(part));
}

void Clock::drop_part_of(std::uint32_t actor) {
  if (const PartOfKernel* part = part_of(actor)) {
    parts_.erase(parts_.begin() + (part - parts_.data()));
  }
}

const PartOfKernel* Clock::part_of(std::uint32_t actor) const {
  const auto found = std::find_if(parts_.begin(), parts_.end(),
                                  [&](const PartOfKernel& part) { return part.actor == actor; });
  return found != parts_.end() ? &*found : nullptr;
}

}  // namespace gpuless
