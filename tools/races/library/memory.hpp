// Allocations, and those that have their turn in a stream.
#pragma once

#include "driver.hpp"
#include "state.hpp"

namespace synclab::races {

void on_allocated(const Sanitizer_ResourceMemoryData& memory, bool on_host);
void on_freed(const Sanitizer_ResourceMemoryData& memory, bool on_host);

// `after` is the clock that the work will be given. A pool puts it behind the memory's last free.
void note_allocated(State& state, Range range, Site site, VectorClock& after);
void add_allocation(State& state, Work work, Range range);
void add_free(State& state, Work work, Address address);

void after_allocate_async(Call& call);
void before_free_async(Call& call);
void before_free(Call& call);

}  // namespace synclab::races
