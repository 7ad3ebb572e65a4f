#include "held_pages.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <ctime>

#include "host_accesses.hpp"

namespace synclab::races {
namespace {

constexpr Address kHoldsAll = 4;  // A bit of `held`. The rest is the address of a HeldPages.
constexpr long kBriefUs = 1000;

// By the thread's own clock, so that a busy machine makes no call look long.
struct Usage {
  long sleeps, microseconds;

  static Usage now() {
    rusage used{};
    timespec time{};
    getrusage(RUSAGE_THREAD, &used);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return {used.ru_nvcsw, time.tv_sec * 1'000'000 + time.tv_nsec / 1000};
  }
};

struct HeldPages {
  std::vector<std::pair<Pages::Hold, Piece>> parts;
  bool were_watched = false;
  Usage before{};
};

Address bits_of(void* held) { return reinterpret_cast<Address>(held); }
// NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer.
HeldPages* pages_at(Address bits) { return reinterpret_cast<HeldPages*>(bits); }

void* hold_all(void* held) {
  calls_that_need_all += (bits_of(held) & kHoldsAll) == 0 ? 1 : 0;
  were_all_opened = true;
  open_all_pinned();
  return pages_at(bits_of(held) | kHoldsAll);
}

}  // namespace

// They are held even if nothing is protected now, since another thread may queue work meanwhile.
void* hold_pages(void* held, Address begin, std::uint64_t bytes, KernelUse use) {
  const Range range{begin, begin + bytes};
  if (bytes == 0 || !is_pinned(range) || !is_active || must_stop_watching) {
    return held;
  }
  if (use == KernelUse::protects) {
    stop_watching();
    return held;
  }
  if (use == KernelUse::unknown || (bits_of(held) & kHoldsAll) != 0 || is_in_programs_handler()) {
    return hold_all(held);
  }
  auto* all = held != nullptr ? static_cast<HeldPages*>(held) : new HeldPages;
  const Piece piece(range, use == KernelUse::writes ? Use::write : Use::read);
  {
    const Locked state;
    all->parts.emplace_back(state->pages.hold(Pages::around(range)), piece);
    if (!all->were_watched && state->pages.watches(Pages::around(range))) {
      all->were_watched = true;
      ++state->calls_on_watched_pages;
    }
  }
  record_if_it_meets_work(piece);
  all->before = Usage::now();
  return all;
}

void release_pages(void* held) {
  if ((bits_of(held) & kHoldsAll) != 0) {
    --calls_that_need_all;
    were_all_opened = true;
  }
  const std::unique_ptr<HeldPages> all(pages_at(bits_of(held) & ~kHoldsAll));
  if (!all) {
    return;
  }
  const Usage after = Usage::now();
  for (const auto& [hold, piece] : all->parts) {
    record_if_it_meets_work(piece);
    Locked()->pages.release(hold);
  }
  if (const Locked state; all->were_watched) {  // Other threads' accesses to them were not seen.
    --state->calls_on_watched_pages;
    if (after.sleeps != all->before.sleeps ||
        after.microseconds > all->before.microseconds + kBriefUs) {
      state->findings.not_seen("host_edges");
    }
  }
}

void stop_watching() {
  if (!must_stop_watching.exchange(true)) {
    open_all_pinned();
  }
}

std::atomic<Request>* map_request() {
  const int file = memfd_create(kRequestName, MFD_CLOEXEC);
  void* byte = file >= 0 && ftruncate(file, 1) == 0
                   ? mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                   : MAP_FAILED;
  close(file);
  if (byte == MAP_FAILED || madvise(byte, 1, MADV_DONTFORK) != 0) {
    stop_watching();
    return nullptr;
  }
  return static_cast<std::atomic<Request>*>(byte);
}

void grant_pages(std::atomic<Request>* request) {
  if (request != nullptr && *request == Request::made) {
    stop_watching();
    *request = Request::granted;
  }
}

}  // namespace synclab::races
