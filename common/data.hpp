// Data whose right value is known, so that a lab can check the work that it timed.
#pragma once

#include <cstdint>

#include "common/clock.hpp"
#include "common/handles.hpp"
#include "common/kernels.hpp"

namespace lab {

// A sequence is first, first + 1, first + 2, ... The device versions wait for the GPU.
void fill_host(Words words, Word first);
void fill_device(Words words, Word first);
bool host_holds(Words words, Word first);
bool device_holds(Words words, Word first);

// Whether host memory holds what `rounds` of work_kernel make of a sequence.
bool holds_worked(Words words, Word first, std::uint64_t rounds);

// Enough threads to keep every multiprocessor busy, while leaving room for a second such kernel.
Grid full_grid();

// As many threads as the GPU can hold at once, so that no other block finds room.
Grid one_wave();

// How many rounds of work_kernel on `device` last about `length` on the idle GPU.
std::uint32_t rounds_for(Micros length, Grid grid, Words device);

// cudaEventElapsedTime, in the labs' unit.
Micros elapsed(cudaEvent_t start, cudaEvent_t stop);

}  // namespace lab
