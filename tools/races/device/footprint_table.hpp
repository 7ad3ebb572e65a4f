// How the bytes that a kernel touches get to the host. Both sides include this.
//
// The patch sets a bit for each access, in a table in the GPU's memory. A bit stands for one unit
// of the access's own size, so the bits are exact, and wide accesses need few of them. After each
// launch, the collector empties that launch's part of the table into a ring in the host's memory.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define SYNCLAB_BOTH __host__ __device__ __forceinline__
#else
#define SYNCLAB_BOTH inline
#endif

namespace synclab::races {

using Word = unsigned long long;  // As CUDA's atomic functions spell it.

enum class Use : std::uint8_t {
  read,
  write,
  poll,    // A volatile or atomic load.
  signal,  // Such a store.
  atomic,
  tensor_load,  // Its page holds the tensor map, and no bits.
  allocate,     // Only the host makes these two.
  free,
};

inline constexpr unsigned kTagBits = 20, kTags = 1U << kTagBits;  // A tag is a launch. None is 0.
inline constexpr unsigned kPageShift = 15, kPageWords = 512, kMapWords = 8;

// What a slot of the table is about: one page of bits, for one use and size, in one launch.
struct Key {
  Word bits;

  SYNCLAB_BOTH static Key of(unsigned tag, unsigned variant, Use use, unsigned shift, Word page) {
    const unsigned high = tag << 10U | variant << 6U | static_cast<unsigned>(use) << 3U | shift;
    return {Word{high} << 34U | (page & ((Word{1} << 34U) - 1))};
  }
  [[nodiscard]] SYNCLAB_BOTH unsigned tag() const { return static_cast<unsigned>(bits >> 44U); }
  // Where all lanes of a warp used one unit.
  [[nodiscard]] SYNCLAB_BOTH bool is_lone() const { return (bits >> 40U & 15U) != 0; }
  [[nodiscard]] SYNCLAB_BOTH Use use() const { return static_cast<Use>(bits >> 37U & 7U); }
  [[nodiscard]] SYNCLAB_BOTH unsigned shift() const { return bits >> 34U & 7U; }
  [[nodiscard]] SYNCLAB_BOTH Word address() const {
    return (bits & ((Word{1} << 34U) - 1)) << (kPageShift + shift());
  }
};

// What a store's value is known by, given as the 8 bytes that it would fill. Those of many stores
// are ORed. They all stored the same if the two halves still share no bit.
SYNCLAB_BOTH Word constant_of(Word pattern) {
  const Word digest = (pattern ^ pattern >> 29U) * 0x9E3779B97F4A7C15 >> 32U;
  return digest << 32U | (~digest & 0xFFFFFFFF);
}
SYNCLAB_BOTH bool is_constant(Word constant) {
  return constant != 0 && (constant >> 32U & constant) == 0;
}

// The table is one allocation. Its address, its size and a tag all fit in the patch's one argument,
// so a launch needs no upload.
struct Table {
  Word address;  // A multiple of 4096.
  unsigned log2_slots;

  static constexpr unsigned kSmallest = 8;
  static constexpr unsigned kLost = 1U << 31U;

  [[nodiscard]] SYNCLAB_BOTH Word packed(unsigned tag) const {
    return Word{tag} << 44U | Word{log2_slots - kSmallest} << 40U | address >> 12U;
  }
  SYNCLAB_BOTH static Table unpacked(Word packed) {
    return {packed << 24U >> 12U, static_cast<unsigned>(packed >> 40U & 15U) + kSmallest};
  }

  // NOLINTBEGIN(performance-no-int-to-ptr): CUDA gives the GPU's addresses as numbers.
  [[nodiscard]] SYNCLAB_BOTH Word slots() const { return Word{1} << log2_slots; }
  [[nodiscard]] SYNCLAB_BOTH Word* keys() const { return reinterpret_cast<Word*>(address); }
  // NOLINTEND(performance-no-int-to-ptr)
  [[nodiscard]] SYNCLAB_BOTH Word* constants() const { return keys() + slots(); }
  [[nodiscard]] SYNCLAB_BOTH Word* sums() const { return keys() + 2 * slots(); }
  [[nodiscard]] SYNCLAB_BOTH Word* page(Word slot) const {
    return keys() + 3 * slots() + slot * kPageWords;
  }
  [[nodiscard]] SYNCLAB_BOTH Word* ring_head() const { return page(slots()); }
  // For each tag: the collector's blocks that are through, and whether the table was full.
  [[nodiscard]] SYNCLAB_BOTH unsigned* states() const {
    return reinterpret_cast<unsigned*>(ring_head() + 1);
  }
  [[nodiscard]] SYNCLAB_BOTH Word bytes() const {
    return (slots() * (3 + kPageWords) + 1 + kTags / 2) * sizeof(Word);
  }
};

// A record is a key, which is written last, an extent, a constant and a sum. Then come the page's
// words from the first bit to the last, unless all bits between them are set.
struct Extent {
  unsigned first, last, words;
  bool ends_launch, lost;  // The last record of a launch has no bits.

  [[nodiscard]] SYNCLAB_BOTH Word packed() const {
    return first | last << 16U | Word{words} << 32U | Word{ends_launch} << 48U | Word{lost} << 49U;
  }
  SYNCLAB_BOTH static Extent unpacked(Word packed) {
    const auto part = [&](unsigned at) { return static_cast<unsigned>(packed >> at & 0xFFFFU); };
    return {part(0), part(16), part(32), (part(48) & 1U) != 0, (part(48) & 2U) != 0};
  }
};

struct Ring {
  static constexpr Word kWords = Word{1} << 21U, kHeader = 4;

  Word tail;           // How far the host has read. It zeroes what it reads.
  Word abandoned;      // The collector gave up waiting for room.
  Word words[kWords];  // NOLINT(modernize-avoid-c-arrays): device code cannot use std::array.
};

}  // namespace synclab::races
