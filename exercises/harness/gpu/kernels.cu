#include "accesses.hpp"
#include "kernels.hpp"
#include "order.hpp"

namespace harness {
namespace {

constexpr unsigned kThreads = 256;

__device__ std::uint64_t timer_ns() {
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void hold_for_a_second(volatile GateFlags* flags, bool last) {
  const std::uint64_t begin = timer_ns();
  flags->started = 1;
  __threadfence_system();
  bool open = false;
  do {
    open = flags->open != 0;
  } while (!open && timer_ns() - begin < 1'000'000'000);
  if (last) {
    flags->gave_up = open ? 0 : 1;
    __threadfence_system();
    flags->ended = 1;
    __threadfence_system();
  }
}

__global__ void fill(Word* data, std::size_t words, Word first) {
  for (std::size_t i = threadIdx.x; i < words; i += kThreads) {
    data[i] = first + static_cast<Word>(i);
  }
}

__global__ void mix(Word* data, std::size_t words, Word key) {
  for (std::size_t i = threadIdx.x; i < words; i += kThreads) {
    data[i] = data[i] * kMultiplier + key;
  }
}

__global__ void count(Word* rounds, Word limit) {
  if (++*rounds > limit) {
    __trap();
  }
}

}  // namespace

const char* runtime_name() { return "gpu"; }

void caller_reads(const void* /*data*/, std::size_t /*bytes*/) {}
void fill_with_junk(void* /*device*/, std::size_t /*bytes*/) {}
void let_races_show() {}
bool is_advancing() { return false; }
void expect_errors_checked() {}
std::string whereabouts() { return ""; }
AccessCounts accesses_so_far() { return {}; }

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};  // Asking for a kernel's attributes loads it.
  cudaFuncGetAttributes(&attributes, hold_for_a_second);
  cudaFuncGetAttributes(&attributes, fill);
  cudaFuncGetAttributes(&attributes, mix);
  cudaFuncGetAttributes(&attributes, count);
  return cudaGetLastError();
}

// A row of kernels, because a display's watchdog stops any one that runs for 2 s.
void gate_kernel(cudaStream_t stream, GateFlags* flags) {
  for (int second = 1; second <= kGateSeconds; ++second) {
    hold_for_a_second<<<1, 1, 0, stream>>>(flags, second == kGateSeconds);
  }
}

void open_gate(GateFlags* flags) { static_cast<volatile GateFlags*>(flags)->open = 1; }

void fill_kernel(cudaStream_t stream, Word* data, std::size_t words, Word first) {
  fill<<<1, kThreads, 0, stream>>>(data, words, first);
}

void mix_kernel(cudaStream_t stream, Word* data, std::size_t words, Word key) {
  mix<<<1, kThreads, 0, stream>>>(data, words, key);
}

void count_kernel(cudaStream_t stream, Word* rounds, Word limit) {
  count<<<1, 1, 0, stream>>>(rounds, limit);
}

}  // namespace harness
