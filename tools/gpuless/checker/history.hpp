// The history of a few bytes is the set of accesses to them that may yet be part of a race. Equal
// histories share one number, so four million elements that one kernel wrote need one.
#pragma once

#include "actor.hpp"
#include "problems.hpp"

namespace gpuless {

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
  bool has_flag;  // The later has seen a flag from the earlier's kernel.
};

using History = std::uint32_t;  // 0 is the empty one.

// Tells apart the instructions, and their callers.
inline std::uint64_t place_key(const Actor& actor, Address code) {
  return code * 0xbf58476d1ce4e5b9 ^ actor.frames->digest;
}

// The number of an access by the instruction at `code`, or by the actor's task itself if that is 0.
std::uint32_t number_access(Actor& actor, Use use, Address code);

// The history after the access. What it conflicts with is added to `conflicts`.
History extend(History history, std::uint32_t access, const Actor& actor, Address at,
               std::vector<Conflict>& conflicts);

std::vector<Access> members_of(History history);

void report(const Conflict& conflict);

// The lines of an access: its own, and that of the call which queued it.
std::vector<Mention> mentions_of(Use use, Site site, const Task& task);

}  // namespace gpuless
