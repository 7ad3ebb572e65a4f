// What a process has measured so far. It lies in a mapped file of a fixed size, which `synclab
// profile` reads while the program runs. So nothing has to be flushed, and a kill loses nothing.
//
// Every field is a 64-bit integer. Times are nanoseconds of CLOCK_MONOTONIC. The file begins with a
// line of JSON that names its tables and their fields.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>

namespace synclab::profiler {

using Int = std::int64_t;
using Cell = std::atomic<Int>;

inline constexpr Int kMicrosecond = 1000, kMillisecond = 1'000'000, kSecond = 1'000'000'000;

inline Int now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

inline Int thread_id() { return syscall(SYS_gettid); }

inline void add(Cell& counter, Int amount) { counter.fetch_add(amount, std::memory_order_relaxed); }

// Calls are counted apart in the start-up, and while CUPTI traces the GPU, which slows them.
// steps.hpp says what is start-up.
enum Phase : std::uint8_t { kStartUp, kRunning, kTraced, kPhases };
using ByPhase = std::array<Cell, kPhases>;

// Calls by length: under 1 us, under 2 us, under 4 us and so on. The last has all that are longer.
using Histogram = std::array<Cell, 16>;

// clang-format off
#define SYNCLAB_PROCESS(X)                                                                  \
  X(Cell, cupti)            /* CUPTI's answer to the subscription */                        \
  X(Cell, stop)             /* Set by synclab, to end the measuring */                      \
  X(Cell, python)           /* 312 for 3.12. Negative if its frames cannot be read */       \
  X(Cell, under_exec)                                                                       \
  X(Cell, blocking_sync)                                                                    \
  X(Cell, first_launch)     /* When */                                                      \
  X(Cell, looping)          /* Since when. 0 again after a novelty */                       \
  X(Cell, last_queued)      /* When the last call that queued work returned */              \
  X(Cell, queued)           /* Launches, graphs and copies */                               \
  X(Cell, novelties)                                                                        \
  X(Cell, range_marks)      /* 1 after cudaProfilerStart, and 2 after cudaProfilerStop */   \
  X(Cell, range_marks_seen) /* Set by synclab */                                            \
  X(Cell, launches)                                                                         \
  X(Cell, rounds)           /* Waits that followed a launch */                              \
  X(Cell, loads)                                                                            \
  X(Cell, switching_ns)     /* Spent opening, closing and flushing windows */               \
  X(Cell, activity_error)   /* CUPTI's answer, if it refused to trace the GPU */            \
  X(Cell, activity_taken)   /* Another client receives the GPU's records */                 \
  X(Cell, streaks) X(Cell, pauses) X(Cell, ranges)                             /* In use */ \
  X(Cell, threads) X(Cell, text) X(Cell, calls) X(Cell, work) X(Cell, streams) /* In use */

#define SYNCLAB_THREAD(X)                                                                   \
  X(Cell, tid)                                                                              \
  X(Cell, last_call)        /* When it returned */                                          \
  X(Cell, in_site) X(Cell, in_cpu)                                                          \
  X(Cell, in_since)         /* Of the call under way, if it has a site. Otherwise 0 */      \
  X(ByPhase, launches)      /* With the next: those that returned at once */                \
  X(ByPhase, launch_ns)                                                                     \
  X(ByPhase, between_ns)    /* The program's own code, between calls that are close */      \
  X(ByPhase, wait_cpu_ns)                                                                   \
  X(ByPhase, other_cpu_ns)  /* In every other call that has a site */                       \
  X(ByPhase, own_ns)        /* In this library */

#define SYNCLAB_SITE(X)                                                                     \
  X(ByPhase, calls) X(ByPhase, wall_ns) X(ByPhase, cpu_ns) X(ByPhase, bytes)                \
  X(ByPhase, beside_ns)     /* The program's own code just before and after the call */     \
  X(ByPhase, stalled_ns)    /* Other threads' launches, while this call was under way */    \
  X(Histogram, lengths)                                                                     \
  X(ByPhase, cycle_ns)      /* From the end of the site's call before */                    \
  X(ByPhase, cycle_queued)  /* What the whole process queued in that time */                \
  X(Cell, first_call) X(Cell, last_call)                                                    \
  X(Cell, rounds)           /* Calls that followed a launch */                              \
  X(Cell, error)            /* The driver's last, at a site for failed calls */             \
  X(Cell, seen_launches) X(Cell, seen_queued) X(Cell, seen_novelties)                       \
  X(Cell, seen_changes)     /* These four: the process's counts at the last call */

// A stretch with no novelty. The rows are a ring, whose latest is still being counted.
#define SYNCLAB_STREAK(X) X(Cell, begin) X(Cell, end) X(ByPhase, queued) X(ByPhase, wall_ns)

// These are rings. A row is whole once its serial is its number plus one.
#define SYNCLAB_CALL(X)                                                                     \
  X(Cell, serial) X(Cell, window) X(Cell, tid) X(Cell, site) X(Cell, begin) X(Cell, end)    \
  X(Cell, correlation)
#define SYNCLAB_WORK(X)                                                                     \
  X(Cell, serial) X(Cell, name) X(Cell, device) X(Cell, stream) X(Cell, begin) X(Cell, end) \
  X(Cell, correlation) X(Cell, pageable)

#define SYNCLAB_RANGE(X)                                                                    \
  X(Cell, serial) X(Cell, window) X(Cell, tid) X(Cell, name) X(Cell, begin) X(Cell, end)
// Unlike those three, this is written outside the windows too.
#define SYNCLAB_PAUSE(X) X(Cell, serial) X(Cell, tid) X(Cell, site) X(Cell, begin) X(Cell, end)

// A stream that synchronizes with the default stream.
#define SYNCLAB_STREAM(X) X(Cell, stream) X(Cell, default_stream)

#define SYNCLAB_MEMBER(type, name) type name;
struct Process { SYNCLAB_PROCESS(SYNCLAB_MEMBER) };
struct alignas(64) ThreadCounts { SYNCLAB_THREAD(SYNCLAB_MEMBER) };
struct Site { SYNCLAB_SITE(SYNCLAB_MEMBER) };
struct TracedCall { SYNCLAB_CALL(SYNCLAB_MEMBER) };
struct TracedWork { SYNCLAB_WORK(SYNCLAB_MEMBER) };
struct TracedRange { SYNCLAB_RANGE(SYNCLAB_MEMBER) };
struct Pause { SYNCLAB_PAUSE(SYNCLAB_MEMBER) };
struct Streak { SYNCLAB_STREAK(SYNCLAB_MEMBER) };
struct BlockingStream { SYNCLAB_STREAM(SYNCLAB_MEMBER) };
// clang-format on

struct SharedCounters {
  std::array<char, 4096> layout;
  std::array<Process, 1> process;
  std::array<ThreadCounts, 1024> threads;  // The last is shared by all that come later.
  std::array<Site, 4096> sites;
  std::array<TracedCall, 16384> calls;
  std::array<TracedWork, 16384> work;
  std::array<TracedRange, 4096> ranges;
  std::array<Pause, 4096> pauses;
  std::array<Streak, 64> streaks;
  std::array<BlockingStream, 256> streams;
  std::array<char, 4U << 20U> text;  // A line of JSON for each site and each name.
};

// Null until it is open, and in a forked child.
inline SharedCounters* shared_counters = nullptr;
inline Process& process() { return shared_counters->process[0]; }

bool open_counters(const char* folder);
// Lets synclab find it, once it says whether CUPTI works.
void publish_counters();

// `fill` gets the ring's next row.
template <typename Ring, typename Fill>
void append(Ring& ring, Cell& count, Fill fill) {
  const Int number = count++;
  auto& row = ring[number % ring.size()];
  row.serial = 0;
  fill(row);
  row.serial = number + 1;
}

}  // namespace synclab::profiler
