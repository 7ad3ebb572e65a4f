#include "kernel_problems.hpp"

#include <utility>

namespace gpuless {
namespace {

std::pair<unsigned, unsigned> places_of(Stamp one, Stamp other) {
  return std::minmax({place_of(one), place_of(other)});
}

struct Words {
  const char* kind;
  const char* title;
  const char* fix;
};

constexpr Words kLostUpdate{
    "missing_atomic", "Threads update the same value with no atomic",
    "Each reads the old value and writes its own, so updates are lost. Use atomicAdd or another "
    "atomic, or give each thread its own element and combine them afterwards."};
constexpr Words kBarrier{
    "missing_barrier", "Race between two threads of a block",
    "Put a __syncthreads() between the two, where every thread of the block reaches it. If both "
    "are in one statement, read into a local variable, call __syncthreads(), and then write."};
constexpr Words kWarpBarrier{
    "missing_syncwarp", "Race between two threads of a warp",
    "A warp's threads need not run in step. Put a __syncwarp() or __syncthreads() between the "
    "two. If both are in one statement, read into a local variable first."};
constexpr Words kLockstep{
    "unpromised_lockstep", "A warp's threads rely on running in step, which CUDA does not promise",
    "volatile gives no order. Read into a local variable, and put a __syncwarp() before and after "
    "the write. Or use __shfl_down_sync."};
constexpr Words kBlocks{
    "block_order", "Race between two blocks",
    "Blocks run in any order, and __syncthreads() holds only one of them. Write to another buffer "
    "than the one that is read, or do the first part in an earlier kernel or with cudaMemset."};
constexpr Words kTwoWriters{
    "missing_atomic", "Threads write different values to the same place",
    "Any of them may be the last. Give each thread its own element (check the index), let one "
    "thread write, or use an atomic such as atomicMax."};
constexpr Words kFence{
    "missing_fence", "Race between two threads that no fence orders",
    "A flag, counter or lock passes on only what came before a fence. Call __threadfence() after "
    "the first access and before the flag is set, in that thread or after a barrier. "
    "__threadfence_block() and the _block atomics reach only their own block. If there is no flag "
    "between them, use a barrier within a block, and two kernels between blocks."};
constexpr Words kScope{
    "missing_fence", "An atomic of one block's scope races with another block",
    "The _block atomics are atomic only within their block. Use the function with no suffix."};

}  // namespace

bool KernelProblems::wants(Stamp earlier, Stamp later) const {
  const auto found = races_.find(places_of(earlier, later));
  return found == races_.end() || !found->second.at_several_addresses ||
         launch_.layout.apart(earlier, later) >
             launch_.layout.apart(found->second.earlier, found->second.later);
}

// The example whose threads are furthest apart needs the strongest fix.
void KernelProblems::add(const Race& race) {
  const auto [entry, is_new] = races_.try_emplace(places_of(race.earlier, race.later));
  Found& found = entry->second;
  found.at_several_addresses = found.at_several_addresses || (!is_new && race.at != found.at);
  found.since = is_new ? now_ : found.since;
  if (is_new || launch_.layout.apart(race.earlier, race.later) >
                    launch_.layout.apart(found.earlier, found.later)) {
    found.earlier = race.earlier;
    found.later = race.later;
    found.at = race.at;
    found.memory = {race.region->range.begin, race.region->name};
    found.after_flag = race.after_flag;
  }
}

void KernelProblems::add_unset_read(Stamp read, Address at, const Region& region) {
  if (!has_unset_read(read)) {
    unset_reads_[place_of(read)] = {read, read, at, {region.range.begin, region.name}};
  }
}

void KernelProblems::note(unsigned place, Habit habit) {
  habits_.resize(std::max<std::size_t>(habits_.size(), place + 1));
  if (habit == kGuesses && !has(place, habit)) {
    guessing_code_.insert(launch_.place(place).code);
  }
  habits_[place] |= habit;
}

bool KernelProblems::has(Stamp stamp, Habit habit) const {
  return place_of(stamp) < habits_.size() && (habits_[place_of(stamp)] & habit) != 0;
}

bool KernelProblems::is_fault(const Found& race) const {
  const bool swapped = is_read(act_of(race.later));
  const Stamp read = swapped ? race.later : race.earlier;
  const Stamp write = swapped ? race.earlier : race.later;
  if (act_of(read) == Act::read && is_atomic(act_of(write))) {
    return guessing_code_.count(launch_.place(place_of(read)).code) == 0;
  }
  // A volatile flag is meant to be read while it is written. An array of volatile data is not.
  if (act_of(read) == Act::volatile_read && act_of(write) == Act::volatile_write) {
    return race.at_several_addresses && !has(read, kSignals) && !has(write, kSignals) &&
           (launch_.layout.apart(read, write) != Apart::blocks || has(write, kPublished));
  }
  return true;
}

Mention KernelProblems::mention(Stamp stamp, const std::string& object) const {
  const Act act = act_of(stamp);
  return {launch_.place(place_of(stamp)).site,
          launch_.shape.name_of(launch_.layout.block_of(stamp), thread_of(stamp)) +
              (is_read(act)     ? " reads "
               : is_atomic(act) ? " updates "
                                : " writes ") +
              object + (is_atomic(act) ? " atomically" : "")};
}

// Puts the first access, and its memory, before the problem's other mentions.
void KernelProblems::complete(Problem& problem, const Found& found) const {
  std::string object = "byte " + std::to_string(found.at - found.memory.begin) + " of ";
  if (!found.memory.shared_name.empty()) {
    object += found.memory.shared_name;
  } else if (problem.buffer = buffer_at(found.at); problem.buffer.range.length == 0) {
    object = "a static variable";
  } else {
    object += problem.buffer.symbol != nullptr ? problem.buffer.symbol : "the buffer";
  }
  const Task& task = launch_.task;
  problem.mentions.insert(problem.mentions.begin(), mention(found.earlier, object));
  problem.mentions.push_back(
      {task.site, std::string("in the kernel ") + task.name + ", which is launched here"});
  problem.serials = {task.serial};
}

Problem KernelProblems::describe(const Found& race) const {
  const Act first = act_of(race.earlier);
  const Act second = act_of(race.later);
  const Apart apart = launch_.layout.apart(race.earlier, race.later);
  const auto writes_plainly = [](Act act) { return !is_read(act) && !is_atomic(act); };
  const bool has_atomic = is_atomic(first) || is_atomic(second);
  const bool updates = has(race.earlier, kUpdates) || has(race.later, kUpdates);
  const Words* words = apart == Apart::blocks  ? &kBlocks
                       : apart == Apart::warps ? &kBarrier
                                               : &kWarpBarrier;
  if (has_atomic && !is_plain_write(first) && !is_plain_write(second) && first != Act::read &&
      second != Act::read) {
    words = &kScope;
  } else if (race.after_flag && !has_atomic && (!updates || !is_volatile(first))) {
    words = &kFence;
  } else if (updates) {
    words = &kLostUpdate;
  } else if (writes_plainly(first) && place_of(race.earlier) == place_of(race.later)) {
    words = &kTwoWriters;
  } else if (apart == Apart::lanes && is_volatile(first) && is_volatile(second)) {
    words = &kLockstep;
  }
  Problem problem{words == &kLockstep ? Severity::warning : Severity::fault,
                  words->kind,
                  words->title,
                  {mention(race.later, "it")},
                  words->fix};
  if (has_atomic && words != &kScope) {
    problem.fix = "An atomic is atomic only against other atomics. " + problem.fix;
  }
  complete(problem, race);
  return problem;
}

void KernelProblems::report_races(std::uint64_t now, std::uint64_t age) {
  now_ = now;
  std::vector<Problem> due;
  std::vector<Site> sites;
  std::set<Address> warned;
  for (auto& [places, race] : races_) {
    if (!race.reported && now - race.since >= age && is_fault(race)) {
      race.reported = true;
      due.push_back(describe(race));
      // Each step of a warp's reduction relies on every other, and one warning says that.
      if (due.back().severity == Severity::warning && !warned.insert(race.memory.begin).second) {
        due.pop_back();
        continue;
      }
      sites.insert(sites.end(), {due.back().mentions[0].site, due.back().mentions[1].site});
      if (due.back().severity == Severity::fault) {
        const bool is_shared = !race.memory.shared_name.empty();
        racy_memory_.emplace(is_shared ? 0 : race.memory.begin, race.memory.shared_name);
      }
    }
  }
  // A line that needs the block's barrier for one of its accesses gets no other advice.
  const std::vector<std::string> lines = lines_of(sites);
  std::set<std::string> need_barrier;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (due[i / 2].kind == kBarrier.kind) {
      need_barrier.insert(lines[i]);
    }
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (Problem& one = due[i / 2];
        one.kind == kWarpBarrier.kind && need_barrier.count(lines[i]) != 0) {
      one.kind = kBarrier.kind;
      one.title = kBarrier.title;
      one.fix = kBarrier.fix;
    }
  }
  // Where two lines race in several ways, the strongest fix speaks for them.
  for (const Words* words :
       {&kLostUpdate, &kFence, &kBlocks, &kBarrier, &kWarpBarrier, &kLockstep}) {
    for (const Problem& problem : due) {
      if (std::string_view(problem.kind) == words->kind) {
        report_for_lines(problem, 2);
      }
    }
  }
}

// A read that races finds its value unset if it comes first, which is no second fault.
void KernelProblems::report_all() {
  report_races(now_, 0);
  for (const auto& [place, read] : std::exchange(unset_reads_, {})) {
    const bool is_shared = !read.memory.shared_name.empty();
    if (racy_memory_.count({is_shared ? 0 : read.memory.begin, read.memory.shared_name}) != 0) {
      continue;
    }
    Problem problem{Severity::fault,
                    "unset_read",
                    "A kernel reads memory that nothing has written",
                    {},
                    is_shared ? "Each block's shared memory starts with any values. Write every "
                                "element that is read, also in a tile that is partly empty, and "
                                "call __syncthreads() before the reads."
                              : "New memory may hold any values, though it often holds zeros. Set "
                                "it first with cudaMemset, a copy or a kernel, and check that "
                                "their size is in bytes."};
    complete(problem, read);
    is_shared ? report_for_lines(problem, 1) : hold_unset_read(problem);
  }
}

}  // namespace gpuless
