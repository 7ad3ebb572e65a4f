#include "chunks.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "problems.hpp"

namespace gpuless {
namespace {

constexpr unsigned kMaxPackings = 3;  // A chunk that threads keep coming back to stays open.
constexpr std::uint8_t kMaxLag = 4;   // The members of a small struct.

}  // namespace

Chunk::~Chunk() {
  for (const Stamp* plane : planes_) {
    delete[] plane;
  }
}

void Chunk::reshape(std::size_t alignment) {
  std::size_t cell = 0;
  for (const Run& run : runs_) {
    for (unsigned i = 0; i < run.count; ++i, cell = (cell + 1) % (kBytes >> shift_)) {
      set(run.slot, cell, (cell >= run.lag ? get(run.slot, cell - run.lag) : 0) + run.step);
    }
  }
  runs_ = std::vector<Run>();
  is_open_ = true;

  const unsigned finer = __builtin_ctzl(alignment | cell_bytes());
  for (Stamp*& plane : planes_) {
    if (plane != nullptr && finer != shift_) {
      const Stamp* coarse = plane;
      plane = new Stamp[kBytes >> finer];
      for (std::size_t i = 0; i < kBytes >> finer; ++i) {
        plane[i] = coarse[i << finer >> shift_];
      }
      delete[] coarse;
    }
  }
  shift_ = finer;
}

void Chunk::mark_read_enough(std::size_t cell, bool enough, unsigned phase) {
  if (phase != phase_) {
    std::fill(std::begin(read_enough_), std::end(read_enough_), 0);
    phase_ = phase;
  }
  std::uint64_t& word = read_enough_[(cell << shift_) / 64];
  const std::uint64_t bits = bits_of(cell << shift_, cell_bytes());
  __atomic_store_n(&word, enough ? word | bits : word & ~bits, __ATOMIC_RELAXED);
}

std::vector<Chunk::Run> Chunk::runs_of(std::uint8_t slot, std::uint8_t lag) const {
  std::vector<Run> runs;
  const Stamp* plane = planes_[slot];
  for (std::size_t cell = 0; cell < kBytes >> shift_; ++cell) {
    const Stamp step = plane[cell] - (cell >= lag ? plane[cell - lag] : 0);
    if (runs.empty() || runs.back().step != step) {
      runs.push_back({step, 0, slot, lag});
    }
    ++runs.back().count;
  }
  return runs;
}

void Chunk::pack() {
  if (!is_open_ || packings_ == kMaxPackings) {
    return;
  }
  ++packings_;
  is_open_ = false;
  const std::size_t most_runs = (kBytes >> shift_) * sizeof(Stamp) / sizeof(Run) / 2;
  for (std::uint8_t slot = 0; slot < kSlots; ++slot) {
    for (std::uint8_t lag = 1; lag <= kMaxLag && planes_[slot] != nullptr; ++lag) {
      if (const std::vector<Run> runs = runs_of(slot, lag); runs.size() <= most_runs) {
        runs_.insert(runs_.end(), runs.begin(), runs.end());
        delete[] planes_[slot];
        planes_[slot] = nullptr;
      }
    }
  }
}

void Chunk::clear() {
  for (Stamp* plane : planes_) {
    std::fill_n(plane, plane != nullptr ? kBytes >> shift_ : 0, 0);
  }
}

// calloc gives a large table pages that take no memory until they are used.
Region::Region(Kind its_kind, Range its_range, std::string its_name)
    : kind(its_kind),
      range(its_range),
      name(std::move(its_name)),
      table_(static_cast<Chunk**>(std::calloc(range.length / Chunk::kBytes + 1, sizeof(Chunk*)))) {
  if (table_ == nullptr) {
    give_up("The system refused the checker its memory.");
  }
}

Region::~Region() { std::free(static_cast<void*>(table_)); }

Chunk& Region::make(std::size_t offset) {
  const std::scoped_lock lock(lock_);
  if (find(offset) == nullptr) {
    chunks_.push_back(std::make_unique<Chunk>());
    __atomic_store_n(&table_[offset / Chunk::kBytes], chunks_.back().get(), __ATOMIC_RELEASE);
  }
  return *find(offset);
}

void Region::clear() {
  for (const auto& chunk : chunks_) {
    chunk->clear();
  }
}

}  // namespace gpuless
