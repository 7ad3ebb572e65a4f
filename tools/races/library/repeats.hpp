// Marking accesses is half the cost of a kernel. While the program does one thing at a time, a
// launch that has twice touched the same bytes is not marked again, and its footprint is reused.
//
// A kernel's addresses may depend on its data, so that is only a guess. It is of no consequence
// while all else is in order with it. If other work does overlap it, that is listed as not seen,
// and there is no more reuse.
#pragma once

#include <unordered_map>

#include "work.hpp"

namespace synclab::races {

class Repeats {
 public:
  // A `key` stands for a kernel, its grid and its arguments. Null if it must be marked.
  [[nodiscard]] const Pieces* footprint_of(Word key, std::uint32_t stream) const;
  void learn(Word key, const Pieces& pieces);
  void reused_for(WorkPtr work) { last_reuse_ = std::move(work); }

  // Tell it of all the GPU's work. Returns a reused launch that this is in no order with.
  WorkPtr note(const Work& work, bool is_alone);

 private:
  struct Known {
    Pieces pieces;
    bool is_confirmed;
  };

  std::unordered_map<Word, Known> known_;
  std::size_t bytes_ = 0;
  std::uint64_t alone_ = 0;  // How much work there has been since any overlapped.
  std::uint32_t stream_ = 0;
  WorkPtr last_reuse_;
  bool has_given_up_ = false;
};

}  // namespace synclab::races
