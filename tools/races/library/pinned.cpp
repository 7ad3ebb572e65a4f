#include "pinned.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace synclab::races {
namespace {

constexpr int kOpen = PROT_READ | PROT_WRITE;
constexpr int kLooksAtProtecting = 2000;  // The thread that protects may have been stopped.

struct Pinned {
  std::atomic<Address> buffer, begin, end;  // A free place ends at 0.
};
std::array<Pinned, 1U << 16U> places;
std::atomic<std::size_t> places_used;
std::atomic<Address> lowest_pinned = ~Address{0};
std::atomic<Address> highest_pinned = 0;
std::atomic<bool> is_protecting;

template <typename Predicate>
Pinned* find_place(Predicate predicate) {
  Pinned* end = places.data() + places_used;
  Pinned* found = std::find_if(places.data(), end, predicate);
  return found != end ? found : nullptr;
}

}  // namespace

bool add_pinned(Address buffer, Range pages) {
  if (pages.begin >= pages.end) {
    return true;
  }
  Pinned* place = find_place([](const Pinned& each) { return each.end == 0; });
  if (place == nullptr && places_used == places.size()) {
    return false;
  }
  place = place != nullptr ? place : &places[places_used++];
  place->buffer = buffer;
  place->begin = pages.begin;
  place->end = pages.end;
  lowest_pinned = std::min(lowest_pinned.load(), pages.begin);
  highest_pinned = std::max(highest_pinned.load(), pages.end);
  return true;
}

void remove_pinned(Address buffer) {
  if (Pinned* place = find_place([&](const Pinned& each) { return each.buffer == buffer; })) {
    place->end = place->buffer = 0;
  }
}

bool may_be_pinned(Range range) { return range.meets({lowest_pinned, highest_pinned}); }

bool is_pinned(Range range) {
  const auto meets = [&](const Pinned& each) { return range.meets({each.begin, each.end}); };
  return may_be_pinned(range) && find_place(meets) != nullptr;
}

bool protect_if_allowed(Range pages, int protection) {
  is_protecting = true;
  const bool may = !must_stop_watching && (protection == kOpen || calls_that_need_all == 0);
  const bool is_done = may && protect_pages(pages.begin, pages.size(), protection);
  is_protecting = false;
  return is_done;
}

void open_all_pinned() {
  for (int look = 0; is_protecting && look < kLooksAtProtecting; ++look) {
    usleep(100);
  }
  std::for_each_n(places.begin(), +places_used, [](const Pinned& each) {
    const Address end = each.end;
    if (const Address begin = each.begin; protect_pages != nullptr && end != 0 && end == each.end) {
      protect_pages(begin, end - begin, kOpen);
    }
  });
}

}  // namespace synclab::races
