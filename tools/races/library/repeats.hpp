// Marking accesses is half the cost of a kernel. A launch that has twice touched the same bytes,
// and that no other work has ever overlapped, is not marked again: its footprint is reused.
//
// A kernel's addresses may depend on its data, so that is only a guess. It is of no consequence
// while all else is in order with it. If other work does overlap it, that is listed as not seen,
// and there is no more reuse.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "work.hpp"

namespace synclab::races {

class Repeats {
 public:
  // A `key` stands for a kernel, its grid and its arguments. Null if it must be marked.
  [[nodiscard]] const Pieces* footprint_of(Word key) const;
  void learn(Word key, const Pieces& pieces);
  void launched(Word key, const WorkPtr& work, bool is_alone, bool is_reused);

  // Tell it of all the GPU's work. Returns a reused launch that this is in no order with.
  WorkPtr note(const Work& work);

 private:
  struct Known {
    Pieces pieces;
    bool is_confirmed = false;
    bool was_overlapped = false;
  };
  struct Recent {
    std::deque<std::pair<std::uint32_t, Word>> launches;  // Each one's tick and key.
    WorkPtr last_reuse;
  };

  Known& entry_for(Word key);

  std::unordered_map<Word, Known> known_;
  std::map<Lane, Recent> lanes_;
  std::size_t bytes_ = 0;
  std::uint64_t launches_ = 0;  // Since `known_` was last emptied.
  bool has_given_up_ = false;
};

}  // namespace synclab::races
