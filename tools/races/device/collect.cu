// The kernel that follows each of the program's launches in its stream, and moves the launch's
// footprint from the table to the host's ring. So no launch is ever waited for.
#include "footprint_table.hpp"

using namespace synclab::races;

namespace {

constexpr unsigned kAll = ~0U;
constexpr Word kRoomDeadlineNs = 60'000'000'000;
constexpr Word kNoRoom = ~Word{0};

__device__ Word now_ns() {
  Word ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__device__ Word reserve(Table table, volatile Ring* ring, unsigned words) {
  const Word at = atomicAdd(table.ring_head(), Ring::kHeader + words);
  const Word began = now_ns();
  while (at + Ring::kHeader + words - ring->tail > Ring::kWords) {
    if (ring->abandoned != 0 || now_ns() - began > kRoomDeadlineNs) {
      ring->abandoned = 1;
      return kNoRoom;
    }
    __nanosleep(20'000);
  }
  return at;
}

__device__ void publish(volatile Ring* ring, Word at, Key key, Extent extent, Word constant,
                        Word sum) {
  ring->words[(at + 1) % Ring::kWords] = extent.packed();
  ring->words[(at + 2) % Ring::kWords] = constant;
  ring->words[(at + 3) % Ring::kWords] = sum;
  __threadfence_system();
  ring->words[at % Ring::kWords] = key.bits;
}

// A whole warp calls these two.
__device__ Extent extent_of(const Word* page) {
  unsigned first = ~0U;
  unsigned last = 0;
  unsigned count = 0;
#pragma unroll
  for (unsigned row = 0; row < kPageWords; row += 32) {
    const unsigned index = row + threadIdx.x % 32;
    if (const auto word = static_cast<long long>(__ldcg(&page[index]))) {
      first = min(first, 64 * index + __ffsll(word) - 1);
      last = 64 * index + 63 - __clzll(word);
      count += __popcll(word);
    }
  }
  for (int distance = 16; distance != 0; distance /= 2) {
    first = min(first, __shfl_xor_sync(kAll, first, distance));
    last = max(last, __shfl_xor_sync(kAll, last, distance));
    count += __shfl_xor_sync(kAll, count, distance);
  }
  first = min(first, last);
  return {first, last, count == last - first + 1 ? 0 : last / 64 - first / 64 + 1, false, false};
}

__device__ void collect_slot(Table table, Ring* ring, Word slot, Key key) {
  const unsigned lane = threadIdx.x % 32;
  Word* page = table.page(slot);
  const Extent extent = key.use() == Use::tensor_load
                            ? Extent{0, 64 * kMapWords - 1, kMapWords, false, false}
                            : extent_of(page);
  const Word at = __shfl_sync(kAll, lane == 0 ? reserve(table, ring, extent.words) : 0, 0);
  Word* words = page + extent.first / 64;
  for (unsigned index = lane; index <= extent.last / 64 - extent.first / 64; index += 32) {
    if (extent.words != 0 && at != kNoRoom) {
      ring->words[(at + Ring::kHeader + index) % Ring::kWords] = __ldcg(&words[index]);
    }
    words[index] = 0;
  }
  __syncwarp();
  if (lane == 0) {
    const Word constant = atomicExch(&table.constants()[slot], 0);
    const Word sum = atomicExch(&table.sums()[slot], 0);
    if (at != kNoRoom) {
      publish(ring, at, key, extent, constant, sum);
    }
    atomicExch(&table.keys()[slot], 0);  // The fence in publish() puts the zeros before it.
  }
}

}  // namespace

// The tags from `first` on are one kernel's, or those of one graph's kernels.
extern "C" __global__ void synclab_collect(Table table, Ring* ring, unsigned first, unsigned tags) {
  const Word threads = Word{gridDim.x} * blockDim.x;
  for (Word slot = blockIdx.x * blockDim.x + threadIdx.x; slot < table.slots(); slot += threads) {
    const Key key{__ldcg(&table.keys()[slot])};
    const bool is_ours = key.bits != 0 && (key.tag() - first) % kTags < tags;
    for (unsigned ours = __ballot_sync(kAll, is_ours); ours != 0; ours &= ours - 1) {
      const int lane = __ffs(static_cast<int>(ours)) - 1;
      collect_slot(table, ring, slot / 32 * 32 + lane, {__shfl_sync(kAll, key.bits, lane)});
    }
  }
  __syncthreads();
  if (threadIdx.x != 0) {
    return;
  }
  __threadfence();
  if ((atomicAdd(&table.states()[first], 1) & ~Table::kLost) == gridDim.x - 1) {
    bool lost = false;
    for (unsigned index = 0; index < tags; ++index) {
      lost |= (atomicExch(&table.states()[(first + index) % kTags], 0) & Table::kLost) != 0;
    }
    if (const Word at = reserve(table, ring, 0); at != kNoRoom) {
      publish(ring, at, Key::of(first, 0, Use::read, 0, 0), {0, 0, 0, true, lost}, 0, 0);
    }
  }
}
