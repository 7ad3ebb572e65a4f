// How the threads of a kernel meet. runtime/device_functions.cpp defines these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpuless {

struct Tally {
  int threads;
  int true_ones;
};
Tally barrier(bool predicate);
void grid_barrier();
bool is_cooperative();

// In each of these the lanes of `mask` meet. Lanes that have exited are left out.
void warp_barrier(std::uint32_t mask);

// The value of the lane `source`. A lane keeps its own if that one has no part in the meeting.
std::uint64_t value_of_lane(std::uint32_t mask, std::uint64_t value, unsigned source);

// Each lane gives a value, and gets them all. With no mask, it meets whichever lanes come here
// before the warp can go no further.
struct Exchanged {
  std::uint32_t lanes;
  std::uint64_t values[32];
};
const Exchanged& exchange(std::uint32_t mask, std::uint64_t value);

// Who can rely on a fence or an atomic.
enum class Scope : std::uint8_t { block, device, system };
void fence(Scope scope);

enum class Atomic : std::uint8_t {
  arithmetic,
  extreme,  // Such as atomicMax or atomicOr: a second one with the same value changes nothing.
  exchange,
  compare
};
void before_atomic(const volatile void* at, std::size_t length, Scope scope, Atomic kind);
void after_atomic(const volatile void* at, bool changed);

unsigned lane();
void take_turns();
void trap();
long long nanoseconds();
void sleep_nanoseconds(unsigned length);

}  // namespace gpuless
