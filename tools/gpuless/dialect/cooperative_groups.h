// A grid, a block, and groups within a warp.
#pragma once

#include "dialect.hpp"

namespace cooperative_groups {

class thread_group {
 public:
  // A group within a warp has the mask of its lanes, and a block has none.
  explicit thread_group(unsigned lanes) : lanes_(lanes) {}

  unsigned size() const { return lanes_ != 0 ? __builtin_popcount(lanes_) : block_size(); }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const {
    return lanes_ != 0 ? __builtin_popcount(lanes_ & ((1U << gpuless::lane()) - 1)) : block_rank();
  }
  void sync() const { lanes_ != 0 ? __syncwarp(lanes_) : __syncthreads(); }

  // The rest is not part of CUDA's interface.
  unsigned lanes() const { return lanes_; }
  static unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned block_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static unsigned lanes_of_tile(unsigned size) {
    return ~0U >> (32 - size) << gpuless::first_of_group(size);
  }

 private:
  unsigned lanes_;
};

struct thread_block : thread_group {
  thread_block() : thread_group(0) {}
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

struct grid_group {
  static bool is_valid() { return gpuless::is_cooperative(); }
  static void sync() { gpuless::grid_barrier(); }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static unsigned long long num_threads() { return num_blocks() * thread_group::block_size(); }
  static unsigned long long size() { return num_threads(); }
  static unsigned long long thread_rank() {
    return block_rank() * thread_group::block_size() + thread_group::block_rank();
  }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
};

// Any lanes of a warp, ranked in their order.
struct coalesced_group : thread_group {
  using thread_group::thread_group;

  int any(int predicate) const { return __any_sync(lanes(), predicate); }
  int all(int predicate) const { return __all_sync(lanes(), predicate); }
  unsigned ballot(int predicate) const { return ranks_of(__ballot_sync(lanes(), predicate)); }

  template <typename T>
  unsigned match_any(T value) const {
    return ranks_of(__match_any_sync(lanes(), value));
  }
  template <typename T>
  T shfl(T value, unsigned rank) const {
    return from_rank(value, rank % size());
  }
  template <typename T>
  T shfl_up(T value, unsigned delta) const {
    return from_rank(value, thread_rank() - delta);
  }
  template <typename T>
  T shfl_down(T value, unsigned delta) const {
    return from_rank(value, thread_rank() + delta);
  }

 protected:
  // A lane keeps its own value if there is no such rank. A group's values may have any size.
  template <typename T>
  [[gnu::no_sanitize_thread]] T from_rank(T value, unsigned rank) const {
    unsigned rest = rank < 32 ? lanes() : 0;
    for (; rest != 0 && rank != 0; --rank) {
      rest &= rest - 1;
    }
    const unsigned source = rest != 0 ? __builtin_ctz(rest) : gpuless::lane();
    union {
      std::uint64_t words[(sizeof(T) + 7) / 8];
      gpuless::Bytes<T> bytes;
    } both{};
    both.bytes = __builtin_bit_cast(gpuless::Bytes<T>, value);
    for (std::uint64_t& word : both.words) {
      word = gpuless::value_of_lane(lanes(), word, source);
    }
    return __builtin_bit_cast(T, both.bytes);
  }

  unsigned ranks_of(unsigned chosen) const {
    unsigned ranks = 0;
    for (unsigned rest = lanes(), rank = 0; rest != 0; rest &= rest - 1, ++rank) {
      ranks |= (chosen >> __builtin_ctz(rest) & 1) << rank;
    }
    return ranks;
  }
};

template <unsigned kSize, typename Parent = void>
struct thread_block_tile : coalesced_group {
  static_assert(kSize <= 32, "The GPU-less runtime has no tiles larger than a warp.");
  explicit thread_block_tile(const thread_group& parent)
      : coalesced_group(lanes_of_tile(kSize)),
        rank_(parent.thread_rank() / kSize),
        count_((parent.size() + kSize - 1) / kSize) {}
  template <typename Other>
  thread_block_tile(const thread_block_tile<kSize, Other>& other)
      : coalesced_group(other), rank_(other.meta_group_rank()), count_(other.meta_group_size()) {}

  static constexpr unsigned size() { return kSize; }
  static constexpr unsigned num_threads() { return kSize; }
  unsigned meta_group_rank() const { return rank_; }
  unsigned meta_group_size() const { return count_; }

  template <typename T>
  T shfl_xor(T value, unsigned flipped) const {
    return from_rank(value, thread_rank() ^ flipped);
  }

 private:
  unsigned rank_;
  unsigned count_;
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads(int line = __builtin_LINE()) {
  return coalesced_group(__activemask(line));
}

template <typename Label>
coalesced_group labeled_partition(const coalesced_group& group, Label label) {
  return coalesced_group(__match_any_sync(group.lanes(), label));
}
inline coalesced_group binary_partition(const coalesced_group& group, bool predicate) {
  return labeled_partition(group, predicate);
}

template <typename Group>
void sync(const Group& group) {
  group.sync();
}

inline thread_group tiled_partition(const thread_group&, unsigned size) {
  return thread_group(thread_group::lanes_of_tile(size));
}

template <unsigned kSize, typename Parent>
thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<kSize, Parent>(parent);
}

}  // namespace cooperative_groups
