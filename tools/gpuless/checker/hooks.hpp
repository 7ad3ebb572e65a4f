// The race checker. g++ instruments each access of the user's code, and the hooks pass it to one or
// both of two checks. Each judges by the order that CUDA promises, and never by this run's.
//
// Between streams and the host. Each is an Actor with a vector Clock, and a whole kernel is one
// step of its stream. shadow.cpp maps each byte to a History of accesses. Two of them conflict if
// one writes and neither's clock covers the other, and conflicts.cpp puts that into words.
//
// Inside a kernel. Each access leaves a Stamp of its block, thread and time in a Chunk of cells.
// BlockCheck compares it with the stamps that are there, and asks BlockOrder whether a barrier or
// a fence puts them in order. KernelProblems names the rest, and the reads of unset memory.
//
// Either reports a Problem, whose Sites become lines only then.
#pragma once

#include "block_check.hpp"
#include "counts.hpp"
#include "shadow.hpp"

#define GPULESS_CALLER ::gpuless::address_of(__builtin_return_address(0))

namespace gpuless {

inline bool in_kernel() { return t_watched != nullptr && t_watched->task.role == Role::kernel; }

// Notes an access by the user's code. Returns whether the host made it, to memory with a history.
bool watch(const volatile void* pointer, std::size_t length, Use use, Address code);

// The host's locks and atomics. A kernel's are BlockCheck's.
inline void release(const volatile void* object) {
  if (Actor* actor = t_watched; actor != nullptr && !in_kernel()) {
    const Watching runtime(nullptr);
    actor->release(address_of(object));
  }
}

inline void acquire(const volatile void* object) {
  if (Actor* actor = t_watched; actor != nullptr && !in_kernel()) {
    const Watching runtime(nullptr);
    actor->acquire(address_of(object));
  }
}

}  // namespace gpuless
