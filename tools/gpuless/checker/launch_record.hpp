// What the blocks of one launch share: the stamps on global memory, and what fences have passed on.
#pragma once

#include <atomic>
#include <map>

#include "chunks.hpp"
#include "history.hpp"
#include "knowledge.hpp"

namespace gpuless {

struct Shape {
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;

  [[nodiscard]] std::uint64_t block_count() const {
    return std::uint64_t{blocks[0]} * blocks[1] * blocks[2];
  }
  [[nodiscard]] unsigned thread_count() const { return threads[0] * threads[1] * threads[2]; }

  // Such as "thread (3, 1) of block 2".
  [[nodiscard]] std::string name_of(std::uint64_t block, unsigned thread) const;
};

// An instruction, with the calls that led to it.
struct Place {
  Site site;
  Address code;
};

class LaunchRecord : public std::enable_shared_from_this<LaunchRecord> {
 public:
  LaunchRecord(Actor& actor, const Shape& its_shape);

  // The number of the calling thread's place, which `key` stands for.
  unsigned number_place(std::uint64_t key, Address code);
  Place place(unsigned number);

  Region& region_of(Range buffer);

  // Keeps only so many chunks open, and packs the oldest. Call it with no chunk locked.
  void note_opened(Chunk& chunk);

  // Leaves knowledge at a flag, for any kernel or for the host.
  void release(Knowledge knowledge, Address at, bool to_host);

  // Adds what the host, or another stream's kernel, has left at a flag.
  Knowledge acquire_from_outside(Knowledge before, Address at);

  // Whether the knowledge covers each access to these bytes that a later one could race with.
  bool covers(const PartOfKernel& part, Range range, bool later_writes);

  void open_grid_barrier();

  // The stream's later work comes after all that any thread waited for.
  void end();

  const Shape shape;
  const StampLayout layout;
  const Task task;
  KnowledgeGraph graph;

  // Only the block whose turn it is uses these.
  std::unordered_map<Address, Knowledge> released[2];  // To kernels, and to the host.
  struct GridMeeting {
    Stamp time = 0;
    Knowledge acquired = 0;
  };
  GridMeeting grid_arrivals;
  GridMeeting grid_departures;
  unsigned phase = 0;  // The grid's barriers so far.

 private:
  bool covers(const PartOfKernel& part, Stamp access);

  Actor& actor_;
  const std::uint32_t tick_;
  Clock acquired_;
  bool has_released_ = false;
  std::atomic<Address> useful_flag_ = 0;  // The last that covered an access.

  SpinLock lock_;
  std::unordered_map<std::uint64_t, unsigned> place_numbers_;
  std::vector<Place> places_;
  std::multimap<Address, Region> regions_;
  std::deque<Chunk*> open_;
};

// Whether what the clock knows of parts of kernels puts the earlier access before the later one.
bool is_ordered_by_flag(const Clock& clock, const Conflict& conflict, std::size_t length);

}  // namespace gpuless
