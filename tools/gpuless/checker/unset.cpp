#include "unset.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "actor.hpp"

namespace gpuless {
namespace {

struct Unset {
  SpinLock lock;
  std::map<Address, std::shared_ptr<Written>> buffers;
  std::map<Site, Problem> held;
  std::set<Site> racy;  // Buffers, by the places that allocate them.
};

}  // namespace

Written::Written(Range its_range)
    : range(its_range), bits_(static_cast<std::uint8_t*>(std::calloc(range.length / 8 + 1, 1))) {
  if (bits_ == nullptr) {
    give_up("The system refused the checker its memory.");
  }
}

Written::~Written() { std::free(bits_); }

bool Written::has_any(std::size_t offset, std::size_t length) const {
  for (const std::size_t end = offset + length; offset < end; ++offset) {
    if (has(offset)) {
      return true;
    }
  }
  return false;
}

std::size_t Written::find(bool written, std::size_t offset, std::size_t end) const {
  while (offset < end && has(offset) != written) {
    offset += offset % 8 == 0 && bits_[offset / 8] == (written ? 0 : 0xff) ? 8 : 1;
  }
  return std::min(offset, end);
}

// Two streams may write bytes whose bits share a byte.
void Written::set(std::size_t offset, std::size_t length, bool written) {
  for (const std::size_t end = offset + length; offset < end;) {
    std::uint8_t* byte = &bits_[offset / 8];
    const unsigned count = std::min(end - offset, 8 - offset % 8);
    const std::uint8_t bits = ((1U << count) - 1) << offset % 8;
    if (count == 8 && end - offset >= 64) {
      std::memset(byte, written ? 0xff : 0, (end - offset) / 8);
      offset += (end - offset) / 8 * 8;
      continue;
    }
    if (!written) {
      __atomic_fetch_and(byte, ~unsigned{bits}, __ATOMIC_RELAXED);
    } else if ((__atomic_load_n(byte, __ATOMIC_RELAXED) & bits) != bits) {
      __atomic_fetch_or(byte, bits, __ATOMIC_RELAXED);
    }
    offset += count;
  }
}

std::shared_ptr<Written> written_bytes(Address at) {
  auto& all = the<Unset>();
  const std::scoped_lock lock(all.lock);
  const auto next = all.buffers.upper_bound(at);
  const bool found = next != all.buffers.begin() && std::prev(next)->second->range.holds(at);
  return found ? std::prev(next)->second : nullptr;
}

std::shared_ptr<Written> mark_unset(Range buffer) {
  auto written = std::make_shared<Written>(buffer);
  const std::scoped_lock lock(the<Unset>().lock);
  return the<Unset>().buffers[buffer.begin] = std::move(written);
}

void mark_written(Range range) {
  if (const auto written = written_bytes(range.begin)) {
    const std::size_t offset = range.begin - written->range.begin;
    const std::size_t length = std::min(range.length, written->range.length - offset);
    if (length == written->range.length) {
      const std::scoped_lock lock(the<Unset>().lock);
      the<Unset>().buffers.erase(range.begin);
    }
    if (written.use_count() > 1) {  // The table has it, or a running kernel.
      written->set(offset, length);
    }
  }
}

void copy_unset(Address to, Address from, std::size_t length) {
  const auto source = written_bytes(from);
  const Buffer buffer = source ? buffer_at(to) : Buffer{};
  // What a library wrote to managed memory is not known, so a copy of that counts as set.
  if (!buffer.on_device() || !buffer_at(from).on_device()) {
    return;
  }
  const std::size_t first = from - source->range.begin;
  const std::size_t last = first + length;
  std::shared_ptr<Written> target = written_bytes(to);
  for (std::size_t begin = source->find(false, first, last); begin < last;) {
    if (!target) {
      target = mark_unset(buffer.range);
      target->set(0, buffer.range.length);
    }
    const std::size_t end = source->find(true, begin, last);
    target->set(to - buffer.range.begin + (begin - first), end - begin, false);
    begin = source->find(false, end, last);
  }
}

bool was_written_unseen(const Written& written, Address at) {
  constexpr std::size_t kNear = 4096;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* bytes = reinterpret_cast<const char*>(written.range.begin);
  const std::size_t offset = at - written.range.begin;
  const std::size_t end = std::min(offset + kNear, written.range.length);
  for (std::size_t i = offset - std::min(offset, kNear); i < end; ++i) {
    if (bytes[i] != 0 && !written.has(i)) {
      return true;
    }
  }
  return false;
}

void hold_unset_read(const Problem& problem) {
  const std::scoped_lock lock(the<Unset>().lock);
  the<Unset>().held.try_emplace(problem.mentions[0].site, problem);
}

void note_race_in(const Buffer& buffer) {
  const std::scoped_lock lock(the<Unset>().lock);
  the<Unset>().racy.insert(buffer.site);
}

bool has_unset_reads() {
  const std::scoped_lock lock(the<Unset>().lock);
  return !the<Unset>().held.empty();
}

void report_unset_reads() {
  const Watching runtime(nullptr);
  auto& all = the<Unset>();
  std::unique_lock lock(all.lock);
  std::vector<Problem> due;
  for (const auto& [site, problem] : all.held) {
    if (all.racy.count(problem.buffer.site) == 0) {
      due.push_back(problem);
    }
  }
  all.held.clear();
  lock.unlock();
  for (const Problem& problem : due) {
    report_for_lines(problem, 1);
  }
}

}  // namespace gpuless
