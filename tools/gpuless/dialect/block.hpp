// How the threads of a block meet. blocks.cpp runs them.
#pragma once

#include <cstdint>

namespace gpuless {

struct Tally {
  int threads;
  int true_ones;
};
Tally barrier(bool predicate);

// Each lane of `mask` gives a value, and gets them all. Lanes that have exited are left out. With
// no mask, it meets whichever lanes come here before the warp can go no further.
struct Exchanged {
  std::uint32_t lanes;
  std::uint64_t values[32];
};
const Exchanged& exchange(std::uint32_t mask, std::uint64_t value);

unsigned lane();
void take_turns();
void fence();
void trap();
long long nanoseconds();
void sleep_nanoseconds(unsigned length);

}  // namespace gpuless
