#include "calls.hpp"

#include <algorithm>

#include "captures.hpp"
#include "launch_barrier.hpp"
#include "records.hpp"
#include "shared_counters.hpp"
#include "sites.hpp"
#include "steps.hpp"
#include "windows.hpp"

namespace synclab::profiler {
namespace {

using cupti::kNotReady;

// A launch that takes longer has waited for something, and gets a site.
constexpr Int kSlowLaunch = 50 * kMicrosecond;
// So does a graph's that takes longer than this, since the time beyond may be CUPTI's.
constexpr Int kSlowGraph = 10 * kMicrosecond;
// Between calls that are this close, the program is taken to be preparing the next. A longer time
// in which no thread has queued work is a *pause*, and is counted at the call that ends it.
constexpr Int kClose = 250 * kMicrosecond;
// So much of that, at most, belongs to a call's own line.
constexpr Int kBeside = 20 * kMicrosecond;
constexpr Int kTightLoop = 20 * kMicrosecond;

struct Thread {
  Int tid;
  ThreadCounts* row;
  int depth;

  // The call under way.
  Site* site;
  Int entered, began, gap;
  Int tracing_changes, window;
  Int records;  // That CUPTI is taken to write for it.
  bool has_loaded;

  bool has_queued;  // Ever.
  Int left;         // When the last call returned.
  Site* last_site;  // Of that call, if it was not a launch.
  Phase last_phase;

  Int cpu, cpu_read;  // The thread's CPU time, and when that was.

  Site* loop;  // Of the queries that have just found the GPU busy.
  Int loop_began;
  int busy_answers;
};
thread_local Thread thread{};

// The latest call, on any thread, that may hold the driver's lock.
struct {
  std::atomic<Site*> site;
  Cell tid, until;
} lock_holder;

// Reading a thread's CPU clock is a system call. So the thread is taken to have run ever since a
// recent reading, and throughout a short call.
constexpr Int kRecent = 100 * kMicrosecond, kShortCall = 10 * kMicrosecond;

void read_cpu(Thread& self) {
  self.cpu = now(CLOCK_THREAD_CPUTIME_ID);
  self.cpu_read = now();
}

Int cpu_at(const Thread& self, Int time) { return self.cpu + (time - self.cpu_read); }

Int cpu_spent(Thread& self, Int began, Int ended) {
  if (ended - began < kShortCall) {
    return ended - began;
  }
  const Int before = cpu_at(self, began);
  read_cpu(self);
  return std::max<Int>(cpu_at(self, ended) - before, 0);
}

void count_round(Site& site) {
  const Int launches = process().launches.load(std::memory_order_relaxed);
  if (site.seen_launches.exchange(launches, std::memory_order_relaxed) != launches) {
    add(process().rounds, 1);
    add(site.rounds, 1);
  }
}

void count_launch(Int at) {
  if (process().launches.fetch_add(1, std::memory_order_relaxed) == 0) {
    process().first_launch = at;
  }
}

void count_at(Site& site, Phase phase, Int wall, Int cpu) {
  add(site.calls[phase], 1);
  add(site.wall_ns[phase], wall);
  add(site.cpu_ns[phase], cpu);
  const auto microseconds = static_cast<std::uint64_t>(wall / kMicrosecond);
  const std::size_t bits = microseconds == 0 ? 0 : 64 - __builtin_clzll(microseconds);
  add(site.lengths[std::min(bits, site.lengths.size() - 1)], 1);
}

void trace(const Thread& self, const Site& site, Int begin, Int end, Int correlation) {
  if (self.window != 0 && take_room_in_window(self.records)) {
    append(shared_counters->calls, process().calls, [&](TracedCall& row) {
      row.window = self.window;
      row.tid = self.tid;
      row.site = &site - shared_counters->sites.data();
      row.begin = begin;
      row.end = end;
      row.correlation = correlation;
    });
  }
}

// Before the call. Its CPU is short by what the thread did since its clock was last read, at most.
void count_pause(Thread& self, const Call& call, const cupti::CallbackData& data) {
  const Int began = std::max(self.left, process().last_queued.load(std::memory_order_relaxed));
  const Int wall = self.entered - began;
  if (!self.has_queued || wall < kClose || is_capturing(self.tid)) {
    return;
  }
  const Int cpu_before = cpu_at(self, self.left);
  read_cpu(self);
  Site& site = site_here(call.name, call.role, How::pause);
  count_at(site, count_cycle(site, self.entered), wall,
           std::clamp<Int>(self.cpu - cpu_before, 0, wall));
  trace(self, site, began, self.entered, data.correlation);
  append(shared_counters->pauses, process().pauses, [&](Pause& row) {
    row.tid = self.tid;
    row.site = &site - shared_counters->sites.data();
    row.begin = began;
    row.end = self.entered;
  });
  self.began = now();
}

// A loop over a few streams or events gets the odd success, so one does not end it.
bool is_polling(const Thread& self) { return self.busy_answers > 0 && self.gap < kTightLoop; }

// The whole turn of the loop counts, from the last answer to this one.
void count_poll(Thread& self, const Call& call, const cupti::CallbackData& data, Phase phase,
                Int ended) {
  if (self.loop == nullptr) {
    self.loop = &site_here(call.name, call.role, How::polling);
    self.loop_began = self.began;
  }
  const Int cpu = cpu_spent(self, self.left, ended);
  count_at(*self.loop, phase, ended - self.left, cpu);
  add(self.row->wait_cpu_ns[phase], cpu);
  if (*data.result != kNotReady) {
    count_cycle(*self.loop, ended);
    count_round(*self.loop);
    trace(self, *self.loop, self.loop_began, ended, data.correlation);
    self.loop = nullptr;
  }
}

void count_call(Thread& self, const Call& call, const cupti::CallbackData& data, Phase phase,
                Int ended) {
  const Int wall = ended - self.began;
  const bool is_slow =
      self.has_loaded || wall >= (call.role == Role::graph ? kSlowGraph : kSlowLaunch);
  const bool is_launch = !has_site(call.role);
  if (self.gap < kClose) {
    add(self.row->between_ns[phase], self.gap);
  }
  if (is_launch && self.last_site != nullptr) {
    add(self.last_site->beside_ns[self.last_phase], std::min(self.gap, kBeside));
  }
  self.last_site = self.site;

  if (is_launch && !is_slow) {
    add(self.row->launches[phase], call.role == Role::mark ? 0 : 1);
    add(self.row->launch_ns[phase], wall);
    if (self.window != 0 && call.role != Role::mark) {
      trace(self, site_here(call.name, call.role, How::plain), self.began, ended, data.correlation);
    }
    return;
  }

  const Int cpu = cpu_spent(self, self.began, ended);
  Site& site = self.site == nullptr
                   ? site_here(call.name, call.role, self.has_loaded ? How::loading : How::slow)
                   : *self.site;
  add((waits(call.role) ? self.row->wait_cpu_ns : self.row->other_cpu_ns)[phase], cpu);
  if (site.last_call == 0 && marks_a_step(call.role)) {
    note_novelty();
  }
  self.last_phase = phase = count_cycle(site, ended);
  count_at(site, phase, wall, cpu);
  add(site.beside_ns[phase], is_launch ? 0 : std::min(self.gap, kBeside));
  trace(self, site, self.began, ended, data.correlation);
  if (call.has_size) {
    add(site.bytes[phase], field<Int>(data.arguments, cupti::kCopyBytes));
  }
  if (waits(call.role)) {
    count_round(site);
  }
  if (locks_others_out(call.role) && lock_holder.tid == self.tid) {
    lock_holder.until = ended;
  }
  if (is_launch && !self.has_loaded && lock_holder.tid != self.tid &&
      lock_holder.until > self.began) {
    add(lock_holder.site.load()->stalled_ns[process().looping == 0 ? kStartUp : kRunning], wall);
  }
}

}  // namespace

void enter(const Call& call, const cupti::CallbackData& data) {
  Thread& self = thread;
  if (process().range_marks.load(std::memory_order_relaxed) == 2 || self.depth++ > 0) {
    return;
  }
  self.began = self.entered = now();
  if (self.row == nullptr) {
    self.tid = thread_id();
    const auto last = static_cast<Int>(shared_counters->threads.size()) - 1;
    const Int index = process().threads++;
    self.row = &shared_counters->threads[std::min(index, last)];
    self.row->tid = index < last ? self.tid : 0;
  }
  self.gap = self.entered - self.left;
  if (may_queue_work(call.role) && launch_barrier.enter()) {
    self.began = now();
  }
  self.tracing_changes = tracing_changes;
  self.window = open_window;
  self.records = 1;
  if (self.gap >= kClose) {
    count_pause(self, call, data);
  }
  if (call.role == Role::graph && !note_graph_launch(data.correlation, self.window != 0)) {
    self.records = kCallsInGraph;
  }
  self.has_loaded = false;
  self.site = nullptr;
  if (self.began - self.cpu_read > (has_site(call.role) ? kRecent : 5 * kRecent)) {
    read_cpu(self);
    self.began = self.cpu_read;
  }
  if (call.role == Role::query && is_polling(self)) {
    return;
  }
  self.loop = nullptr;
  self.busy_answers = 0;
  // What is done here costs a wait nothing, since the GPU is at work meanwhile.
  if (has_site(call.role)) {
    self.site = &site_here(call.name, call.role, How::plain);
    self.began = now();
    self.row->in_site.store(self.site - shared_counters->sites.data(), std::memory_order_relaxed);
    self.row->in_cpu.store(cpu_at(self, self.began), std::memory_order_relaxed);
    self.row->in_since.store(self.began, std::memory_order_release);
  }
  if (locks_others_out(call.role)) {
    lock_holder.site = self.site;
    lock_holder.tid = self.tid;
    lock_holder.until = INT64_MAX;
  }
}

void leave(const Call& call, const cupti::CallbackData& data) {
  Thread& self = thread;
  if (self.depth == 0) {  // The callbacks were switched on during this call.
    return;
  }
  if (--self.depth > 0) {
    return;
  }
  const Int ended = now();
  if (may_queue_work(call.role)) {
    launch_barrier.leave();
  }
  self.row->in_since.store(0, std::memory_order_relaxed);
  self.row->last_call.store(ended, std::memory_order_relaxed);
  if (*data.result != 0 && *data.result != kNotReady) {
    count_failure(call, *data.result, ended);
  }
  if (!has_site(call.role) && is_capturing(self.tid)) {
    self.left = ended;
    return;
  }
  const bool is_traced = self.tracing_changes % 2 != 0 || self.tracing_changes != tracing_changes;
  const Phase phase = process().looping == 0 ? kStartUp : is_traced ? kTraced : kRunning;
  const bool polls = call.role == Role::query && is_polling(self);
  if (polls) {
    count_poll(self, call, data, phase, ended);
  } else {
    count_call(self, call, data, phase, ended);
  }
  if (call.role == Role::query) {
    self.busy_answers = *data.result == kNotReady ? 8 : std::max(self.busy_answers - 1, 0);
  } else if (call.role == Role::launch || call.role == Role::graph) {
    count_launch(ended);
  }
  if (queues_work(call.role)) {
    self.has_queued = true;
    count_queued(ended, is_traced);
  }
  self.left = polls ? ended : now();
  add(self.row->own_ns[phase], polls ? 0 : self.began - self.entered + self.left - ended);
}

void count_failure(const Call& call, int error, Int ended) {
  Site& site = site_here(call.name, call.role, How::failed);
  count_at(site, count_cycle(site, ended), 0, 0);
  site.error = error;
}

void note_module_load() {
  thread.has_loaded = true;
  add(process().loads, 1);
  note_novelty();
}

}  // namespace synclab::profiler
