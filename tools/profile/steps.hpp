// Tells the program's repeating steps from what happens once.
//
// A *novelty* is a module load, or the first call at a site that waits or copies. A site's *cycle*
// is the time from one of its calls to the next, and it is start-up if it holds a novelty. A
// *streak* is a stretch of queued work with none. Its weight is its length times what it queued,
// so neither a long compilation between two launches nor a burst of launches weighs much.
#pragma once

#include "shared_counters.hpp"

namespace synclab::profiler {

void note_novelty();

// Counts the cycle that a call ends at this time, and gives its phase.
Phase count_cycle(Site& site, Int ended);

// Counts a launch, a graph or a copy.
void count_queued(Int ended, bool is_traced);

// Whether the present streak has lasted this long, and is worth tracing beside the earlier ones.
bool has_streak_lasted(Int length);

// The longest cycle since this was last asked, of the sites that have come round a few times.
Int take_longest_cycle();

}  // namespace synclab::profiler
