#include <cuda_runtime.h>

#include "common/kernels.hpp"
#include "common/timer.cuh"

namespace lab {
namespace {

using std::size_t;
using std::uint32_t;
using std::uint64_t;

constexpr Grid kSweep{256, 256};

__device__ size_t first_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ size_t stride() { return size_t{gridDim.x} * blockDim.x; }

// Returns the timer's last reading.
__device__ uint64_t spin_for(uint64_t length_ns, Stamp* stamp) {
  const uint64_t begin = timer_ns();
  if (stamp != nullptr) {
    stamp->begin_ns = begin;
  }
  uint64_t time = 0;
  do {
    time = timer_ns();
  } while (time - begin < length_ns);
  return time;
}

__global__ void empty() {}

__global__ void spin(uint64_t length_ns, Stamp* stamp) {
  const uint64_t end = spin_for(length_ns, stamp);
  if (stamp != nullptr) {
    stamp->end_ns = end;
  }
}

__global__ void increment(uint64_t length_ns, const uint32_t* input, uint32_t* output, size_t words,
                          Stamp* stamp) {
  if (threadIdx.x == 0) {
    spin_for(length_ns, stamp);
  }
  __syncthreads();
  for (size_t i = first_index(); i < words; i += stride()) {
    output[i] = input[i] + 1;
  }
  __syncthreads();
  if (threadIdx.x == 0 && stamp != nullptr) {
    stamp->end_ns = timer_ns();
  }
}

// The constants come as arguments, so that no compiler can fold several rounds into one.
__global__ void work(uint32_t* data, size_t words, uint32_t rounds, uint32_t multiplier,
                     uint32_t addend) {
  for (size_t i = first_index(); i < words; i += stride()) {
    uint32_t word = data[i];
    for (uint32_t round = 0; round < rounds; ++round) {
      word = word * multiplier + addend;
    }
    data[i] = word;
  }
}

__global__ void fill(uint32_t* data, size_t words, uint32_t first) {
  for (size_t i = first_index(); i < words; i += stride()) {
    data[i] = first + static_cast<uint32_t>(i);
  }
}

__global__ void compare(const uint32_t* data, size_t words, uint32_t first, uint32_t* differs) {
  bool same = true;
  for (size_t i = first_index(); i < words; i += stride()) {
    same = same && data[i] == first + static_cast<uint32_t>(i);
  }
  if (!same) {
    *differs = 1;
  }
}

__global__ void gate(GateFlags* flags, uint64_t deadline_ns) {
  const uint64_t begin = timer_ns();
  flags->holding = 1;
  __threadfence_system();
  while (flags->open == 0) {
    if (timer_ns() - begin > deadline_ns) {
      flags->gave_up = 1;
      __threadfence_system();
      return;
    }
  }
}

__global__ void answer(Echo* echo, uint64_t deadline_ns) {
  const uint64_t begin = timer_ns();
  for (uint32_t round = 0; round < kEchoRounds; ++round) {
    while (echo->asked <= round) {
      if (timer_ns() - begin > deadline_ns) {
        return;
      }
    }
    echo->answer_ns[round] = timer_ns();
    __threadfence_system();
  }
}

__global__ void watch_timer(uint64_t length_ns, TimerSteps* steps) {
  const uint64_t begin = timer_ns();
  TimerSteps seen{length_ns, 0};
  for (uint64_t last = begin; last - begin < length_ns;) {
    const uint64_t step = timer_ns() - last;
    if (step != 0) {
      seen = {min(seen.shortest_ns, step), max(seen.longest_ns, step)};
      last += step;
    }
  }
  *steps = seen;
}

template <typename... Kernels>
void load(Kernels*... kernels) {
  cudaFuncAttributes attributes{};  // Asking for a kernel's attributes loads it.
  for (const void* kernel : {reinterpret_cast<const void*>(kernels)...}) {
    CUDA_CHECK(cudaFuncGetAttributes(&attributes, kernel));
  }
}

}  // namespace

void load_kernels() {
  load(empty, spin, increment, work, fill, compare, gate, answer, watch_timer);
}

void empty_kernel(cudaStream_t stream) {
  empty<<<1, 1, 0, stream>>>();
  CUDA_CHECK(cudaGetLastError());
}

void spin_kernel(cudaStream_t stream, Micros length, Stamp* stamp) {
  spin<<<1, 1, 0, stream>>>(to_ns(length), stamp);
  CUDA_CHECK(cudaGetLastError());
}

void spin_grid_kernel(cudaStream_t stream, Grid grid, Micros length) {
  spin<<<grid.blocks, grid.threads, 0, stream>>>(to_ns(length), nullptr);
  CUDA_CHECK(cudaGetLastError());
}

void increment_kernel(cudaStream_t stream, Micros length, const uint32_t* input, uint32_t* output,
                      size_t words, Stamp* stamp) {
  increment<<<1, kSweep.threads, 0, stream>>>(to_ns(length), input, output, words, stamp);
  CUDA_CHECK(cudaGetLastError());
}

void work_kernel(cudaStream_t stream, Grid grid, uint32_t* data, size_t words, uint32_t rounds) {
  work<<<grid.blocks, grid.threads, 0, stream>>>(data, words, rounds, kMultiplier, kIncrement);
  CUDA_CHECK(cudaGetLastError());
}

void fill_kernel(cudaStream_t stream, uint32_t* data, size_t words, uint32_t first) {
  fill<<<kSweep.blocks, kSweep.threads, 0, stream>>>(data, words, first);
  CUDA_CHECK(cudaGetLastError());
}

void compare_kernel(cudaStream_t stream, const uint32_t* data, size_t words, uint32_t first,
                    uint32_t* differs) {
  compare<<<kSweep.blocks, kSweep.threads, 0, stream>>>(data, words, first, differs);
  CUDA_CHECK(cudaGetLastError());
}

void gate_kernel(cudaStream_t stream, GateFlags* flags, Micros deadline) {
  gate<<<1, 1, 0, stream>>>(flags, to_ns(deadline));
  CUDA_CHECK(cudaGetLastError());
}

void echo_kernel(cudaStream_t stream, Echo* echo, Micros deadline) {
  answer<<<1, 1, 0, stream>>>(echo, to_ns(deadline));
  CUDA_CHECK(cudaGetLastError());
}

void timer_kernel(cudaStream_t stream, Micros length, TimerSteps* steps) {
  watch_timer<<<1, 1, 0, stream>>>(to_ns(length), steps);
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace lab
