// An actor does one thing after another: it is a host thread, or a stream.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>

#include "clock.hpp"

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

enum class Role : std::uint8_t { host, kernel, host_function, other_work };

// What an actor is busy with, and the call that queued it.
struct Task {
  Role role = Role::host;
  const char* name = "";
  Site site = 0;
  Site graph_launch = 0;     // If it is a graph's node.
  std::uint32_t lane = 0;    // The actor that the user knows it by.
  std::uint64_t serial = 0;  // Work is numbered as it is queued.
};

// A digest of the innermost calls, which tells apart the callers of one library function.
struct Frames {
  std::uint64_t digest = 0;
  unsigned depth = 0;
  std::array<std::uint64_t, 64> outer{};  // Deeper calls than these leave the digest as it is.

  void enter(Address caller) {
    if (depth < outer.size()) {
      outer[depth] = digest;
      digest = digest << 12U ^ caller * 0x9e3779b97f4a7c15;
    }
    ++depth;
  }
  void leave() {
    if (--depth < outer.size()) {
      digest = outer[depth];
    }
  }
};

struct Actor {
  // Its name is `kind`, and a number if `numbered`.
  Actor(const char* kind, bool numbered, Role role);

  // What it does from here on is unknown to all others.
  void advance();

  // Gives what it knows to those who acquire the same address, as a lock or an atomic does.
  void release(Address at);
  void acquire(Address at);

  // The hook of a volatile read runs before the read, so the acquiring is left to settle(), which
  // comes before the clock is next used.
  void polled(Address at) {
    settle();
    polled_at = at;
  }
  void settle();

  std::uint32_t id;
  Clock clock;
  Task task;
  Address polled_at = 0;
  bool released = false;  // Then it advances before its next plain access.

  // While it is set, it is told of each access to global memory before that is recorded, and a
  // kernel runs one block at a time.
  std::function<void(Range, Use)> observer;

  std::array<Range, 1> own{};  // A stream's stack, which no other actor uses.
  Frames thread_frames;
  Frames* frames = &thread_frames;

  // The shadow's numbers for its accesses since it last advanced, and the most recent of them.
  struct Recent {
    std::uint64_t key = 0;
    std::uint32_t tick = 0;
    std::uint32_t access = 0;
  };
  std::map<std::uint64_t, std::uint32_t> accesses;
  std::array<Recent, 256> recent{};
};

// The calling thread's actor. A host thread gets one when it first needs it.
Actor& self();
void become(Actor& actor);

// A thread other than the first. An exercise's checks turn the numbers off, since their own threads
// would get them.
Actor* new_host_thread();
extern bool g_number_host_threads;

std::string name_of(std::uint32_t actor);
Range own_stack();

// A kernel's threads release and acquire one by one, and so do not use their stream's clock.
void leave_release(Address at, const Clock& clock, bool to_host);
Clock released_to_kernels(Address at);

// Drops what was released at these addresses, which are about to mean something else.
void forget_releases(Range range);

// The actor while the thread runs the user's code, and null while it runs the runtime's. The two
// share the standard library's templates, so instrumented code alone does not tell them apart.
extern __thread Actor* t_watched;

class Watching {
 public:
  explicit Watching(Actor* actor) : before_(t_watched) { t_watched = actor; }
  ~Watching() { t_watched = before_; }
  Watching(const Watching&) = delete;
  Watching& operator=(const Watching&) = delete;

 private:
  Actor* before_;
};

// Whether the program holds instrumented code. Without it, no order is checked.
extern bool g_instrumented;

}  // namespace gpuless
