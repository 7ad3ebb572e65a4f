// Decides whether two accesses that CUDA leaves in no order are a race.
//
// A program may make its own order, with a flag in memory. The flag can turn up after the accesses
// that it orders, so those are only suspects until settle().
#pragma once

#include <deque>
#include <string>

#include "shadow.hpp"

namespace synclab::races {

struct Verdict {
  Access first, second;  // As the host queued them.
  Address at;
  const char* doubt;  // Null for a race. Otherwise a reason for Findings::not_seen().
};

class Judge {
 public:
  // Returns whether all that the work should be compared with was still there.
  bool check(const WorkPtr& work, const Pieces& pieces);

  // Gives the verdicts on the oldest suspects.
  std::vector<Verdict> settle(std::size_t count);
  [[nodiscard]] std::size_t suspects() const { return suspects_.size(); }

  Shadow shadow;

 private:
  struct Flag {
    WorkPtr setter, poller;
  };

  void meet(const Access& first, const Access& second, Address at);
  void add_flag(const WorkPtr& setter, const WorkPtr& poller);
  [[nodiscard]] bool flags_order(const Work& earlier, const Work& later) const;

  std::deque<Flag> flags_;
  std::vector<Verdict> suspects_;
  std::size_t checked_ = 0;  // The suspects from here on are those of the work in hand.
};

}  // namespace synclab::races
