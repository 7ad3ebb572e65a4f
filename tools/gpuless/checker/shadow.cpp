#include "shadow.hpp"

#include <sys/mman.h>

#include <mutex>
#include <set>
#include <utility>

#include "block_check.hpp"

namespace gpuless {
namespace {

constexpr unsigned kPageBits = 12;
constexpr unsigned kTableBits = 18;  // Two tables cover addresses of 48 bits.
constexpr std::size_t kPage = std::size_t{1} << kPageBits;
constexpr std::size_t kTable = std::size_t{1} << kTableBits;

// A page has one history until part of it is used, then one a word, and one a byte if it must.
struct Page {
  SpinLock lock;
  bool watched;
  bool has_device_memory;
  bool has_managed_memory;
  std::uint8_t shift;  // Of a cell's size, if there are cells.
  History whole;
  History* cells;
  History* word_cells;  // They outlast a finer split, because is_recorded() takes no lock.

  void split(unsigned finer) {
    auto* made = new History[kPage >> finer];
    for (std::size_t i = 0; i < kPage >> finer; ++i) {
      made[i] = cells != nullptr ? cells[i << finer >> shift] : whole;
    }
    __atomic_store_n(&shift, finer, __ATOMIC_RELAXED);
    cells = made;
    if (finer == 2) {
      __atomic_store_n(&word_cells, made, __ATOMIC_RELEASE);
    }
  }

  void merge(History history) {
    delete[] (cells != word_cells ? cells : nullptr);
    delete[] std::exchange(word_cells, nullptr);
    cells = nullptr;
    whole = history;
  }
};

Page* g_tables[kTable];
int g_roaming = 0;

struct Step {
  History from;
  std::uint32_t access;
  History to;
};
__thread Step t_steps[512];  // The thread has checked these already.

Page* page_at(Address at) {
  Page* table =
      __atomic_load_n(&g_tables[(at >> kPageBits >> kTableBits) % kTable], __ATOMIC_ACQUIRE);
  return table != nullptr ? table + (at >> kPageBits) % kTable : nullptr;
}

Page& make_page(Address at) {
  if (Page* page = page_at(at)) {
    return *page;
  }
  void* made = mmap(nullptr, kTable * sizeof(Page), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (made == MAP_FAILED) {
    give_up("The system refused the checker its memory.");
  }
  Page* none = nullptr;
  if (!__atomic_compare_exchange_n(&g_tables[(at >> kPageBits >> kTableBits) % kTable], &none,
                                   static_cast<Page*>(made), false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_ACQUIRE)) {
    munmap(made, kTable * sizeof(Page));
  }
  return *page_at(at);
}

// Calls visit(at, length) for the range's part in each page.
template <typename Visit>
void by_page(Range range, Visit visit) {
  for (Address at = range.begin, end = at + range.length; at < end;) {
    const std::size_t length = std::min(end - at, kPage - at % kPage);
    visit(at, length);
    at += length;
  }
}

// Replaces each history in the part of a page with change(history, its bytes).
template <typename Change>
void update(Page& page, Address at, std::size_t length, Change change) {
  page.lock.lock();
  page.watched = true;
  if (page.cells == nullptr && length == kPage) {
    page.whole = change(page.whole, Range{at, kPage});
  } else {
    const unsigned shift = (at | length) % 4 == 0 ? 2 : 0;
    if (page.cells == nullptr || shift < page.shift) {
      page.split(shift);
    }
    History* cell = page.cells + (at % kPage >> page.shift);
    for (Address end = at + length; at < end; at += Address{1} << page.shift, ++cell) {
      *cell = change(*cell, Range{at, Address{1} << page.shift});
    }
  }
  page.lock.unlock();
}

Step& step_for(History history, std::uint32_t access) {
  return t_steps[(history * 31 + access) % std::size(t_steps)];
}

// A loop that reads a word again changes nothing, and blocks on two cores need share no lock.
bool is_recorded(const Page& page, Address at, std::uint32_t access) {
  const History* cells = __atomic_load_n(&page.word_cells, __ATOMIC_ACQUIRE);
  if (cells == nullptr || __atomic_load_n(&page.shift, __ATOMIC_RELAXED) != 2) {
    return false;
  }
  const History history = __atomic_load_n(&cells[at % kPage / 4], __ATOMIC_RELAXED);
  const Step& step = step_for(history, access);
  return step.from == history && step.access == access && step.to == history;
}

// The usual case, in short: a loop goes on to a word whose history is that of an earlier one.
bool record_as_before(Page& page, Address at, std::uint32_t access) {
  const std::scoped_lock lock(page.lock);
  if (page.cells == nullptr || page.shift != 2) {
    return false;
  }
  History& cell = page.cells[at % kPage / 4];
  const Step& step = step_for(cell, access);
  const bool known = step.from == cell && step.access == access;
  cell = known ? step.to : cell;
  return known;
}

// Drops those from `first` on that a kernel's flag orders. Returns whether there were any.
bool drop_ordered(std::vector<Conflict>& conflicts, std::size_t first, const Actor& actor,
                  std::size_t length) {
  const auto is_ordered = [&](const Conflict& one) {
    return one.earlier.use != Use::free &&
           (is_ordered_by_flag(actor.clock, one, length) ||
            is_ordered_by_flag(clock_of_running_thread(), one, length));
  };
  const auto end = conflicts.end();
  const auto kept = std::remove_if(conflicts.begin() + static_cast<long>(first), end, is_ordered);
  const bool dropped = kept != end;
  conflicts.erase(kept, end);
  return dropped;
}

void record(Actor& actor, Range range, std::uint32_t access) {
  std::vector<Conflict>* conflicts = nullptr;
  by_page(range, [&](Address begin, std::size_t length) {
    update(make_page(begin), begin, length, [&](History history, Range cell) {
      Step& step = step_for(history, access);
      if (step.from != history || step.access != access) {
        conflicts = conflicts != nullptr ? conflicts : new std::vector<Conflict>;
        const std::size_t known = conflicts->size();
        const History after = extend(history, access, actor, cell.begin, *conflicts);
        if (drop_ordered(*conflicts, known, actor, cell.length)) {
          return after;  // That holds for these bytes and this thread alone.
        }
        step = {history, access, after};
      }
      return step.to;
    });
  });
  if (conflicts != nullptr) {
    // A dead frame also races with whatever took its place, which is no news.
    const auto dead = std::find_if(conflicts->begin(), conflicts->end(), [](const Conflict& one) {
      return one.earlier.use == Use::leave;
    });
    if (dead != conflicts->end()) {
      report(*dead);
    } else {
      for (const Conflict& conflict : *conflicts) {
        report(conflict);
      }
    }
    delete conflicts;
  }
}

void assign(Range range, History history) {
  by_page(range, [&](Address at, std::size_t length) {
    if (history == 0 && !has_history(at)) {
      return;
    }
    Page& page = make_page(at);
    if (length < kPage) {
      update(page, at, length, [&](History, Range) { return history; });
    } else {
      const std::scoped_lock lock(page.lock);
      page.merge(history);
    }
  });
}

void refuse_device_memory(const Actor& actor, Address at, Use use) {
  if (const Buffer buffer = buffer_at(at); buffer.on_device()) {
    report({Severity::fatal, "host_reads_device", "Host code uses device memory",
            mentions_of(use, here(), actor.task),
            "Only kernels and copies can reach it. Copy it with cudaMemcpy, or with "
            "cudaMemcpyFromSymbol or cudaMemcpyToSymbol if it is a variable.",
            buffer});
  }
}

}  // namespace

bool has_history(Address at) {
  const Page* page = page_at(at);
  return page != nullptr && page->watched;
}

void record_access(Actor& actor, Address at, std::size_t length, std::uint32_t access) {
  Page* page = page_at(at);
  if (page != nullptr && (at | length) % 4 == 0 && at % kPage + length <= kPage) {
    while (length != 0 && (is_recorded(*page, at, access) || record_as_before(*page, at, access))) {
      at += 4;
      length -= 4;
    }
  }
  if (length != 0) {
    record(actor, {at, length}, access);
  }
}

bool on_host_access(Actor& actor, Address at, std::size_t length, Use use, Address code) {
  const Page* page = page_at(at);
  if (page == nullptr || !page->watched) {
    if (!is_work_roaming()) {
      return false;
    }
  } else if (page->has_device_memory) {
    refuse_device_memory(actor, at, use);
  } else if (page->has_managed_memory && writes(use)) {
    mark_written({at, length});
  }
  if (actor.observer) {
    actor.observer({at, length}, use);
  }
  record_access(actor, at, length, number_access(actor, use, code));
  return true;
}

void touch(Range range, Use use, Address code) {
  if (g_instrumented) {
    if (self().observer) {
      self().observer(range, use);
    }
    record(self(), range, number_access(self(), use, code));
    if (use == Use::write) {
      mark_written(range);
    }
  }
}

void renew(Range range, Use use, bool checked) {
  if (g_instrumented) {
    const std::uint32_t access = number_access(self(), use, 0);
    if (checked) {
      record(self(), range, access);
    }
    if (use == Use::allocate) {
      mark_unset(range);
    } else {
      mark_written(range);
    }
    std::vector<Conflict> none;
    range.length = (range.length + kPage - 1) / kPage * kPage;  // The rest of its page is unused.
    assign(range, extend(0, access, self(), range.begin, none));
  }
}

std::vector<Access> accesses_to(Range range) {
  std::set<History> histories;
  by_page(range, [&](Address at, std::size_t length) {
    if (has_history(at)) {
      update(*page_at(at), at, length,
             [&](History history, Range) { return *histories.insert(history).first; });
    }
  });
  std::vector<Access> all;
  for (const History history : histories) {
    const std::vector<Access> members = members_of(history);
    all.insert(all.end(), members.begin(), members.end());
  }
  return all;
}

void admit(const Buffer& buffer) {
  const bool is_managed = buffer.kind == Memory::managed;
  by_page(buffer.range, [&](Address at, std::size_t /*length*/) {
    Page& page = make_page(at);
    page.watched = true;
    page.has_device_memory = page.has_device_memory || buffer.on_device();
    page.has_managed_memory = page.has_managed_memory || is_managed;
  });
  if (g_instrumented && buffer.symbol == nullptr && (buffer.on_device() || is_managed)) {
    mark_unset(buffer.range);
  }
}

void forget(Range range) {
  assign(range, 0);
  by_page(range, [](Address at, std::size_t length) {
    if (Page* page = page_at(at); page != nullptr && page->watched && length == kPage) {
      page->watched = page->has_device_memory = page->has_managed_memory = false;
    }
  });
  forget_releases(range);
}

void count_roaming_work(int change) { __atomic_add_fetch(&g_roaming, change, __ATOMIC_SEQ_CST); }
bool is_work_roaming() { return __atomic_load_n(&g_roaming, __ATOMIC_SEQ_CST) > 0; }

}  // namespace gpuless
