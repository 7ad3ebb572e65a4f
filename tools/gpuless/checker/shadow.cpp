#include "shadow.hpp"

#include <sys/mman.h>

#include <mutex>
#include <set>

#include "problems.hpp"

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
  std::uint8_t shift;   // Of a cell's size, if there are cells.
  std::uint16_t reach;  // A kernel may use this many bytes from its start.
  History whole;
  History* cells;

  void split(unsigned finer) {
    auto* made = new History[kPage >> finer];
    for (std::size_t i = 0; i < kPage >> finer; ++i) {
      made[i] = cells != nullptr ? cells[i << finer >> shift] : whole;
    }
    merge(0);
    cells = made;
    shift = finer;
  }

  void merge(History history) {
    delete[] cells;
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
__thread Address t_reach[4][2];
__thread unsigned t_next_reach;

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

// Replaces each history in the part of a page with change(history, address).
template <typename Change>
void update(Page& page, Address at, std::size_t length, Change change) {
  page.lock.lock();
  page.watched = true;
  if (page.cells == nullptr && length == kPage) {
    page.whole = change(page.whole, at);
  } else {
    const unsigned shift = (at | length) % 4 == 0 ? 2 : 0;
    if (page.cells == nullptr || shift < page.shift) {
      page.split(shift);
    }
    History* cell = page.cells + (at % kPage >> page.shift);
    for (Address end = at + length; at < end; at += Address{1} << page.shift, ++cell) {
      *cell = change(*cell, at);
    }
  }
  page.lock.unlock();
}

Step& step_for(History history, std::uint32_t access) {
  return t_steps[(history * 31 + access) % std::size(t_steps)];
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

void record(Actor& actor, Range range, std::uint32_t access) {
  std::vector<Conflict>* conflicts = nullptr;
  by_page(range, [&](Address begin, std::size_t length) {
    update(make_page(begin), begin, length, [&](History history, Address at) {
      Step& step = step_for(history, access);
      if (step.from != history || step.access != access) {
        conflicts = conflicts != nullptr ? conflicts : new std::vector<Conflict>;
        step = {history, access, extend(history, access, actor, at, *conflicts)};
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
      update(page, at, length, [&](History, Address) { return history; });
    } else {
      const std::scoped_lock lock(page.lock);
      page.merge(history);
    }
  });
}

void check_reach(Address at, std::size_t length, Use use) {
  for (const auto& [begin, size] : t_reach) {
    if (Range{begin, size}.holds(at, length)) {
      return;
    }
  }
  const Range range = reach_or_fault(at, length, use);
  Address* kept = t_reach[t_next_reach++ % std::size(t_reach)];
  kept[0] = range.begin;
  kept[1] = range.length;
}

void refuse_device_memory(const Actor& actor, Address at, Use use) {
  if (const Buffer buffer = buffer_at(at); buffer.on_device()) {
    report({Severity::fatal, "host_reads_device", "Host code uses device memory",
            mentions_of(use, here(), actor.task),
            "Only kernels and copies can reach it. Copy it with cudaMemcpy, or with "
            "cudaMemcpyFromSymbol or cudaMemcpyToSymbol if it is a variable.",
            "01_memcpy", buffer});
  }
}

}  // namespace

bool has_history(Address at) {
  const Page* page = page_at(at);
  return page != nullptr && page->watched;
}

bool on_access(Actor& actor, Address at, std::size_t length, Use use, Address code) {
  Page* page = page_at(at);
  if (actor.task.role == Role::kernel) {
    if (page == nullptr || at % kPage + length > page->reach) {
      check_reach(at, length, use);
    }
  } else if (page == nullptr || !page->watched) {
    if (!is_work_roaming()) {
      return false;
    }
  } else if (page->has_device_memory) {
    refuse_device_memory(actor, at, use);
  }
  if (actor.observer) {
    actor.observer({at, length}, use);
  }
  const std::uint32_t access = number_access(actor, use, code);
  if (page == nullptr || length != 4 || at % 4 != 0 || !record_as_before(*page, at, access)) {
    record(actor, {at, length}, access);
  }
  return true;
}

void touch(Range range, Use use, Address code) {
  if (g_instrumented) {
    if (self().observer) {
      self().observer(range, use);
    }
    record(self(), range, number_access(self(), use, code));
  }
}

void renew(Range range, Use use, bool checked) {
  if (g_instrumented) {
    const std::uint32_t access = number_access(self(), use, 0);
    if (checked) {
      record(self(), range, access);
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
             [&](History history, Address) { return *histories.insert(history).first; });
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
  by_page(buffer.range, [&](Address at, std::size_t length) {
    Page& page = make_page(at);
    page.watched = true;
    page.has_device_memory = page.has_device_memory || buffer.on_device();
    const bool shares_pages = buffer.symbol != nullptr || buffer.kind == Memory::registered;
    page.reach = shares_pages ? 0 : length;
  });
}

void forget(Range range) {
  assign(range, 0);
  by_page(range, [](Address at, std::size_t length) {
    if (Page* page = page_at(at); page != nullptr && page->watched && length == kPage) {
      page->watched = page->has_device_memory = false;
      page->reach = 0;
    }
  });
  forget_releases(range);
}

void count_roaming_work(int change) { __atomic_add_fetch(&g_roaming, change, __ATOMIC_SEQ_CST); }
bool is_work_roaming() { return __atomic_load_n(&g_roaming, __ATOMIC_SEQ_CST) > 0; }

void forget_reach() {
  for (auto& range : t_reach) {
    range[1] = 0;
  }
}

}  // namespace gpuless
