// The work to hand out: jobs that each copy a chunk in and run a kernel on it, and four streams.
#pragma once

#include <atomic>
#include <vector>

#include "common/lab.hpp"

namespace lab {

inline constexpr std::size_t kStreams = 4;

class Jobs {
 public:
  // With a timeline, only one thread may use the jobs.
  explicit Jobs(std::vector<Micros> lengths, Timeline* timeline = nullptr);

  [[nodiscard]] cudaStream_t stream(std::size_t index) const { return streams_.at(index); }
  [[nodiscard]] bool any_left() const { return next_ < lengths_.size(); }

  // Queues the next job in that stream. False if none is left. Any thread may call it.
  bool give_next(std::size_t index);

  // The total length shared evenly among the streams, with no overhead at all.
  [[nodiscard]] Micros ideal() const;
  [[nodiscard]] bool output_is_right() const;

 private:
  static constexpr std::size_t kWords = 1024;

  std::vector<Micros> lengths_;
  Timeline* timeline_;
  std::atomic<std::size_t> next_ = 0;
  Buffer input_;
  Buffer scratch_;  // A chunk for each stream. Lab 06 shows what happens if they share one.
  Buffer output_;
  std::array<Stream, kStreams> streams_;
};

}  // namespace lab
