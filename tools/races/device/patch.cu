// What NVIDIA's Sanitizer API calls before each access of a kernel to global memory. This is where
// the time goes, so a warp sets the bits of neighbouring accesses at once.
#include <sanitizer_patching.h>

#include "footprint_table.hpp"

using namespace synclab::races;

namespace {

constexpr unsigned kMaxProbes = 64;
constexpr unsigned kStrong = 0xC0;  // SCOPE_GPU and SCOPE_SYS, which only newer libraries give.

// Slots are freed while other launches search, so a key may get two. Both are collected.
__device__ __forceinline__ int slot_of(Table table, Key key) {
  const auto mask = static_cast<unsigned>(table.slots() - 1);
  const auto first =
      (static_cast<unsigned>(key.bits) + static_cast<unsigned>(key.bits >> 32U) * 40503) *
          0x9E3779B1 >>
      9U;
#pragma unroll 1
  for (unsigned probe = 0; probe < kMaxProbes; ++probe) {
    const unsigned slot = (first + probe) & mask;
    Word* held = &table.keys()[slot];
    __builtin_assume(__isGlobal(held));
    Word found = __ldca(held);
    if (found == 0) {
      found = atomicCAS(held, 0, key.bits);
    }
    if (found == 0 || found == key.bits) {
      return static_cast<int>(slot);
    }
  }
  atomicOr(&table.states()[key.tag()], Table::kLost);
  return -1;
}

template <typename T>
__device__ __forceinline__ void set_bits(T* word, T bits) {
  __builtin_assume(__isGlobal(word));
  if ((__ldca(word) & bits) != bits) {
    atomicOr(word, bits);
  }
}

__device__ __forceinline__ unsigned lane_id() {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// The lanes of a warp, as runs of neighbouring units.
struct Run {
  unsigned length;  // Of this lane's. 0 if a lane before it marks its unit.
  bool is_lone;     // All lanes have the same unit, as with a flag.
};

__device__ __forceinline__ Run run_of(unsigned active, Word unit, unsigned kind) {
  const unsigned item =
      static_cast<unsigned>(unit) + (static_cast<unsigned>(unit >> 32U) << 6U | kind) * 0x3C6EF360;
  const unsigned lane = lane_id();
  const unsigned step = item - __shfl_up_sync(active, item, 1);
  const bool follows = (active << 1U >> lane & 1U) != 0;
  const bool is_next = follows && step == 1 && item % 32 != 0;
  const bool is_covered = is_next || (follows && step == 0);
  const unsigned next = __ballot_sync(active, is_next);
  const unsigned covered = __ballot_sync(active, is_covered);
  const unsigned after = covered >> lane >> 1U;
  return {is_covered ? 0U : 1U + __popc(next >> lane >> 1U & after & ~(after + 1)),
          next == 0 && covered == (active & (active - 1))};
}

// Looking first would make the warp wait, so only a lone unit, which all warps may want, does.
__device__ __forceinline__ void mark(Table table, int slot, Word unit, Run run) {
  if (slot >= 0 && run.length != 0) {
    auto* word = reinterpret_cast<unsigned*>(table.page(slot)) + unit / 32 % (2 * kPageWords);
    const unsigned bits = ~0U >> (32 - run.length) << unit % 32;
    __builtin_assume(__isGlobal(word));
    if (!run.is_lone || (__ldca(word) & bits) == 0) {
      atomicOr(word, bits);
    }
  }
}

__device__ __forceinline__ void note(Word launch, Word address, unsigned size, Use use) {
  const unsigned shift = __popc(size - 1);
  const Word unit = address >> shift;
  const Run run = run_of(__activemask(), unit, static_cast<unsigned>(use) << 3U | shift);
  if (run.length != 0) {
    const Table table = Table::unpacked(launch);
    const Key key = Key::of(Key{launch}.tag(), run.is_lone ? 1 : 0, use, shift, unit >> kPageShift);
    mark(table, slot_of(table, key), unit, run);
  }
}

struct Stored {
  Word constant;
  unsigned sum;  // Of each word times a weight for its address, so the stores' size is no matter.
};

__device__ __forceinline__ Stored stored_at(Word address, unsigned size, const void* value) {
  const auto weight = [](unsigned word) { return (word * 0x9E3779B1 ^ word >> 7U) | 1U; };
  const auto word = static_cast<unsigned>(address / 4);
  if (size < 4) {
    const unsigned part = size == 1 ? *static_cast<const unsigned char*>(value)
                                    : *static_cast<const unsigned short*>(value);
    return {constant_of(part * (size == 1 ? 0x0101010101010101 : 0x0001000100010001)),
            (part << address % 4 * 8) * weight(word)};
  }
  const auto* words = static_cast<const unsigned*>(value);
  Stored stored{0, 0};
#pragma unroll 1
  for (unsigned index = 0; index < size / 4; index += 2) {
    const unsigned low = words[index];
    const unsigned high = size == 4 ? low : words[index + 1];
    stored.constant |= constant_of(Word{high} << 32U | low);
    stored.sum += low * weight(word + index) + (size == 4 ? 0 : high * weight(word + index + 1));
  }
  return stored;
}

// Stores also leave a digest of their values, since the same value stored twice is no race.
__device__ __forceinline__ void note_store(Word launch, Word pc, Word address, unsigned size,
                                           Use use, const void* value) {
  const unsigned active = __activemask();
  const unsigned shift = __popc(size - 1);
  const Word unit = address >> shift;
  const Run run = run_of(active, unit, static_cast<unsigned>(use) << 3U | shift);
  // Keep a flag's value apart from those of its neighbours.
  const unsigned variant = run.is_lone ? 1 + static_cast<unsigned>(pc) / 16 % 15 : 0;
  const Key key = Key::of(Key{launch}.tag(), variant, use, shift, unit >> kPageShift);
  Stored stored = stored_at(address, size, value);
  bool adds_values = true;
  const auto page = static_cast<unsigned>(key.bits ^ key.bits >> 27U);
  if (active == ~0U && __all_sync(active, page == __shfl_sync(active, page, 0))) {
    if (__any_sync(active, stored.constant != __shfl_sync(active, stored.constant, 0))) {
      stored.constant = ~Word{0};
    }
    for (int distance = 16; distance != 0; distance /= 2) {
      stored.sum += __shfl_xor_sync(active, stored.sum, distance);
    }
    adds_values = lane_id() == 0;
  }
  if (run.length != 0 || adds_values) {
    const Table table = Table::unpacked(launch);
    const int slot = slot_of(table, key);
    mark(table, slot, unit, run);
    if (slot >= 0 && adds_values) {
      Word* sum = &table.sums()[slot];
      __builtin_assume(__isGlobal(sum));
      atomicAdd(sum, Word{stored.sum});
      set_bits(&table.constants()[slot], stored.constant);
    }
  }
}

__device__ __noinline__ void note_access(Word launch, Word pc, Word address, unsigned size,
                                         unsigned flags, const void* value) {
  const bool reads = (flags & SANITIZER_MEMORY_DEVICE_FLAG_READ) != 0;
  const bool writes = (flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) != 0;
  const bool is_strong = (flags & kStrong) != 0;
  if (size == 0 || (flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) != 0) {
    return;
  }
  if (writes && !reads && value != nullptr) {
    note_store(launch, pc, address, size, is_strong ? Use::signal : Use::write, value);
  } else {
    note(launch, address, size, writes ? Use::atomic : is_strong ? Use::poll : Use::read);
  }
}

// A bulk copy moves whole units of 16 bytes.
__device__ __forceinline__ SanitizerPatchResult note_bulk(void* data, Word address, unsigned units,
                                                          Use use) {
  const auto launch = reinterpret_cast<Word>(data);
  const Table table = Table::unpacked(launch);
#pragma unroll 1
  for (Word unit = address / 16, end = unit + units; launch != 0 && unit < end;) {
    const auto length = static_cast<unsigned>(min(end - unit, 32 - unit % 32));
    const int slot = slot_of(table, Key::of(Key{launch}.tag(), 0, use, 4, unit >> kPageShift));
    mark(table, slot, unit, {length, false});
    if (slot >= 0 && use == Use::write) {
      set_bits(&table.constants()[slot], ~Word{0});
    }
    unit += length;
  }
  return SANITIZER_PATCH_SUCCESS;
}

}  // namespace

#define SYNCLAB_PATCH extern "C" __device__ __noinline__ SanitizerPatchResult

// With no `data`, the host knows the footprint already. That way must save no registers.
SYNCLAB_PATCH on_access(void* data, uint64_t pc, void* at, uint32_t size, uint32_t flags,
                        const void* value) {
  if (data != nullptr) {
    note_access(reinterpret_cast<Word>(data), pc, reinterpret_cast<Word>(at), size, flags, value);
  }
  return SANITIZER_PATCH_SUCCESS;
}

// `size` leaves out the bytes that are filled with zeros, so it need not be a power of two.
SYNCLAB_PATCH on_async_copy(void* data, uint64_t /*pc*/, void* from, uint32_t /*to*/,
                            uint32_t size) {
  auto address = reinterpret_cast<Word>(from);
#pragma unroll 1
  while (data != nullptr && from != nullptr && size != 0) {
    const unsigned part = 1U << (31 - __clz(static_cast<int>(size)));
    note(reinterpret_cast<Word>(data), address, part, Use::read);
    address += part;
    size -= part;
  }
  return SANITIZER_PATCH_SUCCESS;
}

SYNCLAB_PATCH on_bulk_load(void* data, uint64_t /*pc*/, uint64_t from, uint32_t /*to*/,
                           uint32_t /*barrier*/, uint32_t units) {
  return note_bulk(data, from, units & 0xFFFFU, Use::read);
}

SYNCLAB_PATCH on_bulk_store(void* data, uint64_t /*pc*/, uint64_t to, uint32_t /*from*/,
                            uint32_t units) {
  return note_bulk(data, to, units & 0xFFFFU, Use::write);
}

SYNCLAB_PATCH on_bulk_reduction(void* data, uint64_t /*pc*/, uint64_t to, uint32_t /*from*/,
                                uint32_t units) {
  return note_bulk(data, to, units, Use::atomic);
}

// The host reads the map. Maps that differ get different keys.
SYNCLAB_PATCH on_tensor_load(void* data, uint64_t /*pc*/, uint64_t map_at) {
  if (const auto launch = reinterpret_cast<Word>(data)) {
    const auto* map = reinterpret_cast<const Word*>(map_at);
    const Word digest = (map[0] + map[4] * 0x632BE59BD9B4E019) * 0x9E3779B97F4A7C15 >> 30U;
    const Table table = Table::unpacked(launch);
    const int slot = slot_of(table, Key::of(Key{launch}.tag(), 0, Use::tensor_load, 0, digest));
    if (slot >= 0 && __ldca(table.page(slot)) == 0) {
#pragma unroll 1
      for (unsigned index = 0; index < kMapWords; ++index) {
        table.page(slot)[index] = map[index];
      }
    }
  }
  return SANITIZER_PATCH_SUCCESS;
}
