#include "pages.hpp"

#include <sys/mman.h>

#include <array>
#include <tuple>
#include <utility>

namespace synclab::races {
namespace {

constexpr std::size_t kMaxWatched = 4096;
constexpr std::size_t kMaxOfOneWork = 256;  // Beyond that, its whole buffers are watched.

// Adds a range to those that it touches, so that a sweep through a buffer stays one range.
void include(std::vector<Range>& ranges, Range range) {
  for (Range& known : ranges) {
    if (known.begin <= range.end && range.begin <= known.end) {
      known = {std::min(known.begin, range.begin), std::max(known.end, range.end)};
      return;
    }
  }
  ranges.push_back(range);
}

}  // namespace

bool Pages::watch(const Work& work, const Pieces& pieces, Buffers& buffers, bool is_guess) {
  bool is_whole = true;
  std::vector<Range> changed;
  std::size_t count = 0;
  for (const Piece& piece : pieces) {
    const Buffer* buffer = buffers.at(piece.begin);
    if (buffer == nullptr || buffer->side != Side::pinned) {
      continue;
    }
    const bool is_coarse = ++count > kMaxOfOneWork;
    const Range bytes = is_coarse ? static_cast<Range>(*buffer)
                                  : Range{piece.begin, std::min(piece.end, buffer->end)};
    const Range pages{std::max(around(bytes).begin, of(*buffer).begin),
                      std::min(around(bytes).end, of(*buffer).end)};
    is_whole = is_whole && pages.holds(bytes);
    if (pages.begin >= pages.end) {
      continue;
    }
    is_whole = is_whole && std::none_of(held_.begin(), held_.end(),
                                        [&](Range held) { return held.meets(pages); });
    const Watched added{
        bytes,     pages,      writes(piece.use), is_guess, is_guess || is_coarse || piece.bits,
        work.lane, work.tick()};
    const auto same = std::find_if(watched_.begin(), watched_.end(), [&](const Watched& old) {
      return std::tie(old.begin, old.end, old.lane, old.is_written, old.is_guess, old.is_rough) ==
             std::tie(added.begin, added.end, added.lane, added.is_written, added.is_guess,
                      added.is_rough);
    });
    if (same != watched_.end()) {
      same->tick = std::max(same->tick, added.tick);
    } else if (watched_.size() < kMaxWatched) {
      watched_.push_back(added);
      include(changed, pages);
    } else {
      is_whole = false;
    }
  }
  for (const Range pages : changed) {
    refresh(pages);
  }
  return is_whole;
}

template <typename Predicate>
void Pages::drop_if(Predicate predicate) {
  std::vector<Range> changed;
  watched_.erase(std::remove_if(watched_.begin(), watched_.end(),
                                [&](const Watched& watched) {
                                  const bool drops = predicate(watched);
                                  if (drops) {
                                    include(changed, watched.pages);
                                  }
                                  return drops;
                                }),
                 watched_.end());
  changes_ += changed.size();
  for (const Range pages : changed) {
    refresh(pages);
  }
}

void Pages::drop_guesses(const Work& work) {
  drop_if([&](const Watched& watched) {
    return watched.is_guess && watched.lane == work.lane && watched.tick == work.tick();
  });
}

void Pages::drop_known(const VectorClock& host) {
  drop_if([&](const Watched& watched) { return host.of(watched.lane).seen >= watched.tick; });
}

void Pages::drop(Range freed) {
  close_all();
  drop_if([&](const Watched& watched) { return watched.meets(freed); });
  const auto first = std::partition(for_good_.begin(), for_good_.end(),
                                    [&](Hold page) { return !page->meets(freed); });
  std::for_each(first, for_good_.end(), [&](Hold page) { release(page); });
  for_good_.erase(first, for_good_.end());
}

void Pages::open_for_good(Range page) { for_good_.push_back(hold(page)); }

bool Pages::watches(Range page) const {
  return std::any_of(watched_.begin(), watched_.end(),
                     [&](const Watched& watched) { return watched.pages.meets(page); });
}

Pages::Meets Pages::meets(Range range, bool write) const {
  Meets most = Meets::nothing;
  for (const Watched& watched : watched_) {
    if (watched.meets(range) && (write || watched.is_written)) {
      most = std::max(most, watched.is_rough ? Meets::guess : Meets::work);
    }
  }
  return most;
}

void Pages::open(Range pages) {
  include(opened_, pages);
  open_briefly(pages);
}

void Pages::open_briefly(Range pages) const { protect_(pages, PROT_READ | PROT_WRITE); }

void Pages::close_all() {
  for (const Range pages : std::exchange(opened_, {})) {
    refresh(pages);
  }
}

Pages::Hold Pages::hold(Range pages) {
  for (const Watched& watched : watched_) {
    if (watched.pages.meets(pages)) {
      open_briefly(
          {std::max(pages.begin, watched.pages.begin), std::min(pages.end, watched.pages.end)});
    }
  }
  return held_.insert(held_.end(), pages);
}

void Pages::release(Hold hold) {
  const Range pages = *hold;
  held_.erase(hold);
  for (const Watched& watched : watched_) {
    if (watched.pages.meets(pages)) {
      refresh({std::max(pages.begin, watched.pages.begin), std::min(pages.end, watched.pages.end)});
    }
  }
}

void Pages::refresh_all() const {
  std::vector<Range> all;
  for (const Watched& watched : watched_) {
    include(all, watched.pages);
  }
  for (const Range pages : all) {
    refresh(pages);
  }
}

// Goes through the edges in the range, counting what is read, written and open at each.
void Pages::refresh(Range pages) const {
  enum Count : std::uint8_t { read, written, open };
  std::vector<std::tuple<Address, Count, int>> edges{{pages.end, open, 0}};
  const auto add = [&](Range range, Count count) {
    if (range.meets(pages)) {
      edges.emplace_back(std::max(range.begin, pages.begin), count, 1);
      edges.emplace_back(std::min(range.end, pages.end), count, -1);
    }
  };
  for (const Watched& watched : watched_) {
    add(watched.pages, watched.is_written ? written : read);
  }
  std::for_each(opened_.begin(), opened_.end(), [&](Range range) { add(range, open); });
  std::for_each(held_.begin(), held_.end(), [&](Range range) { add(range, open); });
  std::sort(edges.begin(), edges.end());
  std::array<int, 3> counts{};
  Range run{pages.begin, pages.begin};
  int of_run = 0;
  for (const auto& [at, count, change] : edges) {
    if (at > run.end) {
      const int wanted = counts[open] > 0 || counts[read] + counts[written] == 0
                             ? PROT_READ | PROT_WRITE
                         : counts[written] > 0 ? PROT_NONE
                                               : PROT_READ;
      if (wanted != of_run && run.size() != 0) {
        protect_(run, of_run);
        run.begin = run.end;
      }
      run.end = at;
      of_run = wanted;
    }
    counts[count] += change;
  }
  protect_(run, of_run);
}

}  // namespace synclab::races
