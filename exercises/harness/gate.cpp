#include "gate.hpp"

#include <atomic>
#include <cstring>

#include "verdict.hpp"

namespace harness {
namespace {

constexpr int kMaxGates = 1024;

// Only the checking thread makes gates.
GateFlags* g_flags = nullptr;
std::atomic<int> g_gates = 0;
bool g_left_open = false;

bool is_set(const int& flag) { return __atomic_load_n(&flag, __ATOMIC_ACQUIRE) != 0; }

}  // namespace

Gate::Gate() : flags_(g_flags + g_gates) {
  if (g_gates == kMaxGates) {
    inconclusive("gate", "The checks ran out of gates.");
  }
  ++g_gates;
  if (g_left_open) {
    open();
  }
}

bool Gate::started() const { return is_set(flags_->started); }
bool Gate::ended() const { return is_set(flags_->ended); }

cudaError_t open_device() {
  constexpr std::size_t kBytes = kMaxGates * sizeof(GateFlags);
  if (const cudaError_t status = cudaHostAlloc(&g_flags, kBytes, cudaHostAllocMapped)) {
    return status;
  }
  std::memset(g_flags, 0, kBytes);
  return load_kernels();
}

void open_every_gate() {
  for (int gate = 0; gate < g_gates; ++gate) {
    open_gate(g_flags + gate);
  }
}

bool a_gate_gave_up() {
  for (int gate = 0; gate < g_gates; ++gate) {
    if (is_set(g_flags[gate].gave_up)) {
      return true;
    }
  }
  return false;
}

void leave_gates_open(bool open) { g_left_open = open; }

}  // namespace harness
