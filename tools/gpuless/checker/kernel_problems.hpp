// The races and unset reads of one launch. They are collected for a while before they are reported,
// because the first sign of a fault often suggests the wrong fix. Only the block whose turn it is
// uses this.
#pragma once

#include <set>

#include "launch_record.hpp"

namespace gpuless {

struct Race {
  Stamp earlier;
  Stamp later;
  Address at;
  const Region* region;
  bool after_flag;  // The later thread had read what may be a lock or a flag.
};

class KernelProblems {
 public:
  explicit KernelProblems(LaunchRecord& launch) : launch_(launch) {}

  void add(const Race& race);
  void add_unset_read(Stamp read, Address at, const Region& region);

  [[nodiscard]] bool has_unset_read(Stamp read) const {
    return unset_reads_.count(place_of(read)) != 0;
  }

  // Whether more of this pair of places could change the report.
  [[nodiscard]] bool wants(Stamp earlier, Stamp later) const;

  // What a place is seen to do. These change the words of a report, or excuse it.
  enum Habit : std::uint8_t {
    kUpdates = 1,    // It is half of a plain read-modify-write that races.
    kGuesses = 2,    // A plain read whose value an atomicCAS, or the like, then confirms.
    kSignals = 4,    // A volatile flag: it is polled, or written after a fence.
    kPublished = 8,  // A volatile write that an atomic follows.
  };
  void note(unsigned place, Habit habit);

  // Reports the races that were found `age` accesses ago or more. `now` counts accesses.
  void report_races(std::uint64_t now, std::uint64_t age);
  void report_all();

  // For each place, a bit for each whose write has met an equal one of its own. All modulo 64.
  std::array<std::uint64_t, 64> equal_stores{};

 private:
  struct Memory {
    Address begin;
    std::string shared_name;  // Empty for global memory.
  };
  struct Found {
    Stamp earlier;
    Stamp later;
    Address at;
    Memory memory;
    bool after_flag = false;
    bool at_several_addresses = false;
    bool reported = false;
    std::uint64_t since = 0;
  };

  [[nodiscard]] bool has(Stamp stamp, Habit habit) const;
  [[nodiscard]] bool is_fault(const Found& race) const;
  [[nodiscard]] Problem describe(const Found& race) const;
  [[nodiscard]] Mention mention(Stamp stamp, const std::string& object) const;
  void complete(Problem& problem, const Found& found) const;

  LaunchRecord& launch_;
  std::uint64_t now_ = 0;
  std::map<std::pair<unsigned, unsigned>, Found> races_;  // By their places, the lower first.
  std::map<unsigned, Found> unset_reads_;
  std::vector<std::uint8_t> habits_;
  std::set<Address> guessing_code_;
  std::set<std::pair<Address, std::string>> racy_memory_;
};

}  // namespace gpuless
