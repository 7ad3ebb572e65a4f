#include "steps.hpp"

#include <algorithm>

#include "windows.hpp"

namespace synclab::profiler {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
// A program that never waits is in its loop after so many launches with no novelty.
constexpr Int kQueuedInALoop = 1024;
// Parts of the heaviest streak's weight. A lighter one's row is used again, or it gets no window.
constexpr Int kPartWorthKeeping = 256, kPartWorthTracing = 64;

Cell heaviest, longest_cycle;

Streak& streak() {
  return shared_counters
      ->streaks[process().streaks.load(kRelaxed) % shared_counters->streaks.size()];
}

void begin_loop(Int at) {
  if (process().looping.load(kRelaxed) == 0) {
    process().looping = at;
  }
}

// Threads may share a site, and then a cycle's share goes to one or the other. No lock is worth it.
Int swap(Cell& cell, Int value) {
  const Int before = cell.load(kRelaxed);
  cell.store(value, kRelaxed);
  return before;
}

Int streak_length() {
  const Streak& row = streak();
  const Int begin = row.begin;
  return begin == 0 ? 0 : std::max<Int>(row.end - begin, 0);
}

Int streak_weight() {
  constexpr Int kMost = 1'000'000'000;  // Of each factor, so that the product fits.
  const Int queued = streak().queued[kRunning] + streak().queued[kTraced];
  return std::min(streak_length() / (100 * kMicrosecond), kMost) * std::min(queued, kMost);
}

}  // namespace

bool has_streak_lasted(Int length) {
  return streak_length() >= length && streak_weight() >= heaviest / kPartWorthTracing;
}

Int take_longest_cycle() { return longest_cycle.exchange(0); }

void note_novelty() {
  ++process().novelties;
  process().looping = 0;
  if (const Int weight = streak_weight(); weight > heaviest / kPartWorthKeeping) {
    heaviest = std::max<Int>(heaviest, weight);
    ++process().streaks;
  }
  Streak& row = streak();
  row.begin = row.end = 0;
  for (std::size_t phase = 0; phase < kPhases; ++phase) {
    row.queued[phase] = row.wall_ns[phase] = 0;
  }
}

Phase count_cycle(Site& site, Int ended) {
  const Int novelties = process().novelties.load(kRelaxed);
  const Int changes = tracing_changes.load(kRelaxed);
  const Int queued = process().queued.load(kRelaxed);
  const Int last_call = swap(site.last_call, ended);
  const Int queued_before = swap(site.seen_queued, queued);
  const bool is_traced = swap(site.seen_changes, changes) != changes || changes % 2 != 0;
  const bool had_novelty = swap(site.seen_novelties, novelties) != novelties;
  if (last_call == 0) {
    site.first_call = ended;
    return kStartUp;
  }
  const Phase phase = had_novelty ? kStartUp : is_traced ? kTraced : kRunning;
  const Int cycle = std::max<Int>(ended - last_call, 0);
  add(site.cycle_ns[phase], cycle);
  add(site.cycle_queued[phase], std::max<Int>(queued - queued_before, 0));
  if (!had_novelty && queued != queued_before) {
    begin_loop(ended);
    if (cycle > longest_cycle.load(kRelaxed) && site.rounds >= 2) {
      longest_cycle = cycle;
    }
  }
  return phase;
}

void count_queued(Int ended, bool is_traced) {
  add(process().queued, 1);
  const Int before = swap(process().last_queued, ended);
  Streak& row = streak();
  row.end.store(ended, kRelaxed);
  if (row.begin.load(kRelaxed) == 0) {
    row.begin = ended;
    return;
  }
  const Phase phase = is_traced ? kTraced : kRunning;
  add(row.wall_ns[phase], ended - before);
  if (row.queued[phase].fetch_add(1, kRelaxed) == kQueuedInALoop) {
    begin_loop(ended);
  }
}

}  // namespace synclab::profiler
