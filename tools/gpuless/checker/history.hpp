// The history of a few bytes is the set of accesses to them that may yet be part of a race. Equal
// histories share one number, so four million elements that one kernel wrote need one.
#pragma once

#include "actor.hpp"
#include "findings.hpp"

namespace gpuless {

enum class Use : std::uint8_t {
  read,
  write,
  atomic_read,  // Volatile accesses count as atomic.
  atomic_write,
  staged_read,  // An async copy's, of a pageable source that an H100 reads during the call.
  allocate,
  free,
  leave  // The function that owns the bytes returns.
};

inline bool is_atomic(Use use) { return use == Use::atomic_read || use == Use::atomic_write; }
inline bool writes(Use use) {
  return use != Use::read && use != Use::atomic_read && use != Use::staged_read;
}

struct Access {
  Use use;
  std::uint32_t actor;
  std::uint32_t tick;
  Site site;
  Task task;
};

struct Conflict {
  Access earlier;  // In this run. In another it may be the later.
  Access later;
  Known known;  // What the later knew of the earlier's actor.
  Address at;
};

using History = std::uint32_t;  // 0 is the empty one.

// The number of an access by the instruction at `code`, or by the actor's task itself if that is 0.
std::uint32_t number_access(Actor& actor, Use use, Address code);

// The history after the access. What it conflicts with is added to `conflicts`.
History extend(History history, std::uint32_t access, const Actor& actor, Address at,
               std::vector<Conflict>& conflicts);

void report(const Conflict& conflict);

// The lines of an access: its own, and that of the call which queued it.
std::vector<Mention> mentions_of(Use use, Site site, const Task& task);

}  // namespace gpuless
