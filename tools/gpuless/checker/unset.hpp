// Which bytes of device and managed memory nothing has written yet.
#pragma once

#include <memory>

#include "problems.hpp"

namespace gpuless {

// A bit for each byte of a buffer. Offsets count from the buffer's start.
class Written {
 public:
  explicit Written(Range its_range);
  Written(const Written&) = delete;
  Written& operator=(const Written&) = delete;
  ~Written();

  [[nodiscard]] bool has(std::size_t offset) const {
    return (unsigned{__atomic_load_n(&bits_[offset / 8], __ATOMIC_RELAXED)} >> offset % 8 & 1U) !=
           0;
  }
  // A struct's padding is never written, so one byte counts for the whole of a read.
  [[nodiscard]] bool has_any(std::size_t offset, std::size_t length) const;
  // The first offset from `offset` on, up to `end`, that is written or not as asked.
  [[nodiscard]] std::size_t find(bool written, std::size_t offset, std::size_t end) const;
  void set(std::size_t offset, std::size_t length, bool written = true);

  const Range range;

 private:
  std::uint8_t* bits_;
};

// Null if all of the buffer that holds the address has been written.
std::shared_ptr<Written> written_bytes(Address at);

std::shared_ptr<Written> mark_unset(Range buffer);
void mark_written(Range range);

// A copy calls this after it has touch()ed its target: what was unset in the source is unset there.
void copy_unset(Address to, Address from, std::size_t length);

// The C library may write managed memory unseen, as scanf does. New memory holds zeros, so any
// other value near `at` tells of that.
bool was_written_unseen(const Written& written, Address at);

// A read of unset memory is reported only once no stream is busy, because the write may still come.
// The fault is then a race, and that is reported in its place.
void hold_unset_read(const Problem& problem);
void note_race_in(const Buffer& buffer);
bool has_unset_reads();
void report_unset_reads();

}  // namespace gpuless
