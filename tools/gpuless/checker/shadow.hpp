// The history of every byte that a stream may reach. Nothing is forgotten while it matters.
// Call these with t_watched null.
#pragma once

#include "buffers.hpp"
#include "history.hpp"

namespace gpuless {

// An access by the host's instruction at `code`. Returns whether the memory has a history.
bool on_host_access(Actor& actor, Address at, std::size_t length, Use use, Address code);

// The same for an access that has its number, to bytes that the actor may use.
void record_access(Actor& actor, Address at, std::size_t length, std::uint32_t access);

// An access by the calling actor's task, such as a copy, or by the instruction at `code`.
void touch(Range range, Use use, Address code = 0);

// The same, after which that access is the range's whole history. Unless `checked`, it conflicts
// with nothing earlier.
void renew(Range range, Use use, bool checked);

// What is remembered of these bytes. An access may be listed more than once.
std::vector<Access> accesses_to(Range range);

// Starts and ends the watch over a range.
void admit(const Buffer& buffer);
void forget(Range range);
bool has_history(Address at);

// Queued work that may use any host memory. While there is some, every host access is remembered.
void count_roaming_work(int change);
bool is_work_roaming();

}  // namespace gpuless
