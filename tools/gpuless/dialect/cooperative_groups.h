// The groups within one block. Those of a grid need blocks that run at once.
#pragma once

#include "dialect.hpp"

namespace cooperative_groups {

class thread_group {
 public:
  explicit thread_group(unsigned tile) : tile_(tile) {}

  unsigned size() const { return tile_ != 0 ? tile_ : block_size(); }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const { return block_rank() % size(); }
  void sync() const { tile_ != 0 ? __syncwarp(mask()) : __syncthreads(); }

 protected:
  static unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned block_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  unsigned first_lane() const { return gpuless::first_of_group(tile_); }
  unsigned mask() const { return ~0U >> (32 - tile_) << first_lane(); }

 private:
  unsigned tile_;  // Its size, or 0 for the block.
};

struct thread_block : thread_group {
  thread_block() : thread_group(0) {}
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

template <unsigned kSize, typename Parent = void>
struct thread_block_tile : thread_group {
  static_assert(kSize <= 32, "The GPU-less runtime has no tiles larger than a warp.");
  thread_block_tile() : thread_group(kSize) {}

  static constexpr unsigned size() { return kSize; }
  unsigned meta_group_rank() const { return block_rank() / kSize; }
  unsigned meta_group_size() const { return (block_size() + kSize - 1) / kSize; }
  unsigned ballot(int predicate) const { return __ballot_sync(mask(), predicate) >> first_lane(); }
  int any(int predicate) const { return __any_sync(mask(), predicate); }
  int all(int predicate) const { return __all_sync(mask(), predicate); }

  template <typename T>
  T shfl(T value, int source) const {
    return __shfl_sync(mask(), value, source, kSize);
  }
  template <typename T>
  T shfl_up(T value, unsigned delta) const {
    return __shfl_up_sync(mask(), value, delta, kSize);
  }
  template <typename T>
  T shfl_down(T value, unsigned delta) const {
    return __shfl_down_sync(mask(), value, delta, kSize);
  }
  template <typename T>
  T shfl_xor(T value, int flipped) const {
    return __shfl_xor_sync(mask(), value, flipped, kSize);
  }
};

inline thread_block this_thread_block() { return {}; }
inline void sync(const thread_group& group) { group.sync(); }
inline thread_group tiled_partition(const thread_group&, unsigned size) {
  return thread_group(size);
}

template <unsigned kSize>
thread_block_tile<kSize> tiled_partition(const thread_group&) {
  return {};
}

}  // namespace cooperative_groups
