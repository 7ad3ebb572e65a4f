// The stamps that one launch has left on a buffer or a shared variable.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "stamps.hpp"
#include "unset.hpp"

namespace gpuless {

// A cell keeps its last plain write. Of the reads since then it keeps two, whose threads are as far
// apart as can be, so that a write which races with any read races with one of them. It keeps two
// atomics or volatile writes in the same way.
enum Slot : std::uint8_t { kWrite, kRead, kOtherRead, kAtomic, kOtherAtomic, kSlots };

// The cells of kBytes bytes. Each is as large as the smallest access so far allows.
class Chunk {
 public:
  static constexpr std::size_t kBytes = 1024;

  // Readies the cells for an access. Returns whether the chunk was new or packed.
  bool open(std::size_t offset, std::size_t length) {
    const bool was_closed = !is_open_;
    if (was_closed || ((offset | length) & (cell_bytes() - 1)) != 0) {
      reshape(offset | length);
    }
    return was_closed;
  }

  [[nodiscard]] std::size_t cell_bytes() const { return std::size_t{1} << shift_; }
  [[nodiscard]] std::size_t cell_at(std::size_t offset) const { return offset >> shift_; }
  [[nodiscard]] Stamp get(unsigned slot, std::size_t cell) const {
    return planes_[slot] != nullptr ? planes_[slot][cell] : 0;
  }
  void set(unsigned slot, std::size_t cell, Stamp stamp) {
    if (planes_[slot] == nullptr && stamp != 0) {
      planes_[slot] = new Stamp[kBytes >> shift_]();
    }
    if (planes_[slot] != nullptr) {
      planes_[slot][cell] = stamp;
    }
  }

  // Bytes that two blocks have read, and none has written, gain nothing from another read. Asking
  // takes no lock. `phase` counts the grid's barriers.
  [[nodiscard]] bool is_read_enough(std::size_t offset, std::size_t length, unsigned phase) const {
    if (offset % 64 + length > 64 || length == 64) {
      return false;
    }
    const std::uint64_t bits = __atomic_load_n(&read_enough_[offset / 64], __ATOMIC_RELAXED);
    return (~bits & bits_of(offset, length)) == 0 && phase == phase_;
  }
  void mark_read_enough(std::size_t cell, bool enough, unsigned phase);

  // Stamps mostly rise in even steps, so a chunk that is done with packs into a few runs.
  void pack();
  void clear();

  Chunk() = default;
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk();

  SpinLock lock;

 private:
  // `count` stamps, each `step` more than the one that lies `lag` cells before it.
  struct Run {
    Stamp step;
    std::uint16_t count;
    std::uint8_t slot;
    std::uint8_t lag;
  };

  static std::uint64_t bits_of(std::size_t offset, std::size_t length) {
    return ((std::uint64_t{1} << length) - 1) << offset % 64;
  }
  void reshape(std::size_t alignment);
  [[nodiscard]] std::vector<Run> runs_of(std::uint8_t slot, std::uint8_t lag) const;

  bool is_open_ = false;
  std::uint8_t shift_ = 3;
  std::uint8_t packings_ = 0;
  unsigned phase_ = 0;
  Stamp* planes_[kSlots]{};  // One for each slot that is in use.
  std::uint64_t read_enough_[kBytes / 64]{};
  std::vector<Run> runs_;
};

class Region {
 public:
  enum class Kind : std::uint8_t { global, shared, unchecked };

  Region(Kind its_kind, Range its_range, std::string its_name = "");
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  [[nodiscard]] Chunk* find(std::size_t offset) const {
    return __atomic_load_n(&table_[offset / Chunk::kBytes], __ATOMIC_ACQUIRE);
  }
  Chunk& chunk_at(std::size_t offset) {
    Chunk* chunk = find(offset);
    return chunk != nullptr ? *chunk : make(offset);
  }

  // Forgets every access, as a new block's shared memory does.
  void clear();

  const Kind kind;
  const Range range;
  const std::string name;            // A shared variable's.
  std::shared_ptr<Written> written;  // Null if no byte of a buffer is unset.

 private:
  Chunk& make(std::size_t offset);

  SpinLock lock_;
  Chunk** table_;
  std::vector<std::unique_ptr<Chunk>> chunks_;
};

}  // namespace gpuless
