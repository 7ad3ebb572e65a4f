// The harness's kernels. Each runtime has its own: gpu/kernels.cu and gpuless/kernels.cpp.
#pragma once

#include "exercise.hpp"

namespace harness {

// Lives in mapped memory, where the host and a running kernel both see it.
struct GateFlags {
  int open;
  int started;
  int ended;
  int gave_up;
};

inline constexpr int kGateSeconds = 10;
inline constexpr Word kMultiplier = 1'664'525;

// "gpu" or "gpu-less".
const char* runtime_name();

// A launch that loads its module would wait for every closed gate, so all are loaded first.
cudaError_t load_kernels();

// Runs until open_gate(), or gives up: after kGateSeconds on a GPU, and else stall_seconds().
void gate_kernel(cudaStream_t stream, GateFlags* flags);
void open_gate(GateFlags* flags);

// data[i] = first + i
void fill_kernel(cudaStream_t stream, Word* data, std::size_t words, Word first);

// data[i] = mixed(data[i], key). The result of several depends on their order.
void mix_kernel(cudaStream_t stream, Word* data, std::size_t words, Word key);
constexpr Word mixed(Word word, Word key) { return word * kMultiplier + key; }

// ++*rounds. It fails the answer beyond `limit`, so that a loop on the GPU cannot run for ever.
void count_kernel(cudaStream_t stream, Word* rounds, Word limit);

}  // namespace harness
