// A stamp says in one word who made an access inside a kernel, when, how and where.
#pragma once

#include <cstdint>

namespace gpuless {

enum class Act : std::uint8_t {
  read,
  write,
  volatile_read,
  volatile_write,
  atomic,
  block_atomic,  // One such as atomicAdd_block.
  equal_write    // Threads in no order wrote the same value.
};

constexpr bool is_read(Act act) { return act == Act::read || act == Act::volatile_read; }
constexpr bool is_plain_write(Act act) { return act == Act::write || act == Act::equal_write; }
constexpr bool is_atomic(Act act) { return act == Act::atomic || act == Act::block_atomic; }
constexpr bool is_volatile(Act act) {
  return act == Act::volatile_read || act == Act::volatile_write;
}

// From its highest bits down: the block, the block's time, the thread, the act, and the number of
// the place in the code. 0 is no access. A block's time starts at 1, and ticks whenever any of its
// threads synchronize.
using Stamp = std::uint64_t;

inline constexpr unsigned kActShift = 14;
inline constexpr unsigned kThreadShift = 17;
inline constexpr unsigned kWarpShift = 22;
inline constexpr unsigned kTimeShift = 27;
inline constexpr Stamp kTick = Stamp{1} << kTimeShift;
inline constexpr unsigned kMaxPlaces = 1U << kActShift;

constexpr unsigned place_of(Stamp stamp) { return stamp % kMaxPlaces; }
constexpr Act act_of(Stamp stamp) { return static_cast<Act>(stamp >> kActShift & 7U); }
constexpr unsigned thread_of(Stamp stamp) { return stamp % kTick >> kThreadShift; }
constexpr unsigned warp_of(Stamp stamp) { return stamp % kTick >> kWarpShift; }
constexpr Stamp with_act(Stamp stamp, Act act) {
  return (stamp & ~(Stamp{7} << kActShift)) | static_cast<Stamp>(act) << kActShift;
}

enum class Apart : std::uint8_t { not_at_all, lanes, warps, blocks };

// The block takes the bits that the grid needs, and leaves the rest to the time.
class StampLayout {
 public:
  explicit StampLayout(std::uint64_t blocks) {
    constexpr unsigned kLeastTimeBits = 8;
    while (shift_ > kTimeShift + kLeastTimeBits && (blocks - 1) >> (64 - shift_) != 0) {
      --shift_;
    }
  }

  [[nodiscard]] Stamp span() const { return Stamp{1} << shift_; }
  [[nodiscard]] Stamp start_of(std::uint64_t block) const { return block << shift_; }
  [[nodiscard]] std::uint64_t block_of(Stamp stamp) const { return stamp >> shift_; }
  [[nodiscard]] Stamp time_of(Stamp stamp) const { return stamp & (span() - kTick); }

  [[nodiscard]] Apart apart(Stamp one, Stamp other) const {
    const Stamp differs = one ^ other;
    return block_of(differs) != 0    ? Apart::blocks
           : warp_of(differs) != 0   ? Apart::warps
           : thread_of(differs) != 0 ? Apart::lanes
                                     : Apart::not_at_all;
  }

 private:
  unsigned shift_ = 63;
};

}  // namespace gpuless
