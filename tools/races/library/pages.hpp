// Keeps pinned pages protected while work that the host has not waited for may use them. The GPU
// does not notice. The host's accesses then fault, and host_accesses.cpp records them.
#pragma once

#include <functional>
#include <list>

#include "buffers.hpp"

namespace synclab::races {

class Pages {
 public:
  static constexpr Address kSize = 4096;
  static constexpr Range kAll{0, ~Address{0}};
  static Range around(Range range) {
    return {range.begin / kSize * kSize, (range.end + kSize - 1) / kSize * kSize};
  }
  // Those that may be protected. What shares a registered buffer's edges may be a lock or a stack.
  static Range of(const Buffer& buffer) {
    return buffer.is_registered
               ? Range{around({0, buffer.begin}).end, around({buffer.end, 0}).begin}
               : around(buffer);
  }

  using Protect = std::function<void(Range pages, int protection)>;
  explicit Pages(Protect protect) : protect_(std::move(protect)) {}

  // A kernel's bytes are a guess until its footprint arrives. Returns whether all are watched.
  bool watch(const Work& work, const Pieces& pieces, Buffers& buffers, bool is_guess);
  void drop_guesses(const Work& work);
  void drop_known(const VectorClock& host);
  void drop(Range freed);
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  enum class Meets : std::uint8_t { nothing, guess, work };
  [[nodiscard]] bool watches(Range page) const;
  [[nodiscard]] Meets meets(Range range, bool write) const;

  // Until close_all(), or for one instruction, or for a system call.
  void open(Range pages);
  void close_all();
  void open_briefly(Range pages) const;
  void refresh(Range pages) const;
  void refresh_all() const;
  void open_for_good(Range page);
  using Hold = std::list<Range>::iterator;
  Hold hold(Range pages);
  void release(Hold hold);

 private:
  struct Watched : Range {
    Range pages;
    bool is_written, is_guess;
    bool is_rough;  // The work may not use all of these bytes.
    Lane lane;
    std::uint32_t tick;
  };

  template <typename Predicate>
  void drop_if(Predicate predicate);

  Protect protect_;
  std::vector<Watched> watched_;
  std::vector<Range> opened_;
  std::list<Range> held_;
  std::vector<Hold> for_good_;
  std::uint64_t changes_ = 1;  // How often work has been dropped.
};

}  // namespace synclab::races
