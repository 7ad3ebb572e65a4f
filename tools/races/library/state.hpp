// All that the program's threads and the checker's thread share, under one lock.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "findings.hpp"
#include "pages.hpp"
#include "repeats.hpp"
#include "streams.hpp"

namespace synclab::races {

using Clock = std::chrono::steady_clock;

struct Launch;

// Work that has yet to be compared.
struct Item {
  WorkPtr work;
  Pieces pieces;
  bool is_ready;
  Clock::time_point queued = Clock::now();
  std::shared_ptr<Launch> launch{};  // If its footprint is still to come.
};
using Queue = std::list<Item>;

struct State {
  State();

  // Work that has been given its place in the order.
  Queue::iterator add(Work work, Pieces pieces, bool is_ready = true);
  void watch(const Work& work, const Pieces& pieces, bool is_guess);
  void stop_watching_host();
  // The host has waited. With a `call`, reports show it.
  bool learn(const VectorClock& clock, const char* call = nullptr, Site site = 0,
             std::uint32_t stream = 0);

  Streams streams;
  Buffers buffers;
  Pages pages;
  Findings findings;
  Repeats repeats;
  Queue queue;
  // By the first tag of a launch: its kernel, or those of its graph.
  std::map<unsigned, std::vector<Queue::iterator>> in_flight;
  WorkPtr last_flag_wait;  // A stream's wait for a value in memory.
  bool can_watch_host = false;
  int calls_on_watched_pages = 0;  // System calls under way, which keep those open.
};

// Never call the driver, or find a site, while one of these exists: both take locks of their own.
class Locked {
 public:
  Locked();
  ~Locked();
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  State* operator->() const;
  State& operator*() const { return *operator->(); }

  static bool by_this_thread();
};

inline std::atomic<bool> is_active;  // False in a forked child.
inline thread_local int in_library =
    0;  // While it is set, calls and accesses are not the program's.

struct InLibrary {
  InLibrary() { ++in_library; }
  ~InLibrary() { --in_library; }
  InLibrary(const InLibrary&) = delete;
  InLibrary& operator=(const InLibrary&) = delete;
};

}  // namespace synclab::races
