#include "judge.hpp"

namespace synclab::races {
namespace {

constexpr std::size_t kMaxFlags = 256;

bool is_atomic(Use use) { return use == Use::poll || use == Use::signal || use == Use::atomic; }

// Whether the host's accesses are volatile or atomic cannot be seen, so the GPU's side decides.
bool polls(const Access& poller, const Access& setter) {
  const Use use = poller.piece.use;
  if (poller.work->lane == kHost) {
    return (use == Use::read || poller.piece.may_only_read) &&
           (setter.piece.use == Use::signal || setter.piece.may_be_lock);
  }
  if (poller.piece.may_be_lock) {
    return is_atomic(setter.piece.use) ? writes(setter.piece.use)
                                       : setter.work->lane == kHost && writes(setter.piece.use);
  }
  const bool is_flag_sized = setter.piece.size() <= kLargestFlags || setter.piece.is_partial;
  return use == Use::poll && is_flag_sized && setter.work->kind != Kind::allocation;
}

const char* doubt_about(const Piece& one, const Piece& other) {
  const auto surely_meets = [](const Piece& part, const Piece& whole) {
    return !part.is_partial || (!whole.is_partial && !whole.bits && whole.holds(part));
  };
  const auto surely_writes = [](const Piece& piece) {
    return writes(piece.use) && !piece.may_only_read;
  };
  if (!surely_meets(one, other) || !surely_meets(other, one)) {
    return "which_bytes";
  }
  return surely_writes(one) || surely_writes(other) ? nullptr : "direction";
}

}  // namespace

bool Judge::check(const WorkPtr& work, const Pieces& pieces) {
  checked_ = suspects_.size();
  for (const Piece& piece : pieces) {
    const auto access = std::make_shared<const Access>(Access{work, piece});
    shadow.compare(*access, [&](const Access& stored, Address at) {
      const bool is_first = stored.work->serial < work->serial;
      meet(is_first ? stored : *access, is_first ? *access : stored, at);
      return store_the_same(stored.piece, piece);
    });
    shadow.add(access);
  }
  return pieces.empty() || !shadow.has_forgotten(*work);
}

void Judge::meet(const Access& first, const Access& second, Address at) {
  const bool first_polls = polls(first, second);
  const bool second_polls = polls(second, first);
  if (first_polls) {
    add_flag(second.work, first.work);
  }
  if (second_polls) {
    add_flag(first.work, second.work);
  }
  // A pool gives out memory only behind its free, and a use that races with that has been reported.
  const bool both_signal = first.piece.use == Use::signal && second.piece.use == Use::signal;
  if ((is_atomic(first.piece.use) && is_atomic(second.piece.use) && !both_signal) ||
      second.piece.use == Use::allocate || store_the_same(first.piece, second.piece)) {
    return;
  }
  const char* doubt =
      first_polls || second_polls || both_signal ? "flag" : doubt_about(first.piece, second.piece);
  for (std::size_t index = checked_; index < suspects_.size(); ++index) {
    Verdict& known = suspects_[index];
    if (known.first.work == first.work && known.second.work == second.work) {
      known =
          known.doubt != nullptr && doubt == nullptr ? Verdict{first, second, at, doubt} : known;
      return;
    }
  }
  suspects_.push_back({first, second, at, doubt});
}

void Judge::add_flag(const WorkPtr& setter, const WorkPtr& poller) {
  if (std::none_of(flags_.begin(), flags_.end(), [&](const Flag& flag) {
        return flag.setter == setter && flag.poller == poller;
      })) {
    flags_.push_back({setter, poller});
  }
  if (flags_.size() > kMaxFlags) {
    flags_.pop_front();
  }
}

// Only the host's last look at a flag is remembered, so its earlier accesses get the benefit too.
bool Judge::flags_order(const Work& earlier, const Work& later) const {
  VectorClock known = later.clock;
  std::vector<bool> is_used(flags_.size());
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t index = 0; index < flags_.size(); ++index) {
      const auto& [setter, poller] = flags_[index];
      const bool host_polls =
          poller->lane == kHost && later.lane == kHost && later.serial > setter->serial;
      if (!is_used[index] && (host_polls || poller->is_known_to(known))) {
        known.join(setter->clock);
        is_used[index] = grew = true;
      }
    }
  }
  return earlier.is_known_to(known);
}

std::vector<Verdict> Judge::settle(std::size_t count) {
  const auto end = suspects_.begin() + static_cast<std::ptrdiff_t>(count);
  std::vector<Verdict> settled(suspects_.begin(), end);
  suspects_.erase(suspects_.begin(), end);
  for (Verdict& verdict : settled) {
    const Work& first = *verdict.first.work;
    const Work& second = *verdict.second.work;
    if (flags_order(first, second) || flags_order(second, first)) {
      verdict.doubt = "flag";
    }
  }
  return settled;
}

}  // namespace synclab::races
