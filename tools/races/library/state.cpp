#include "state.hpp"

#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <string_view>

namespace synclab::races {
namespace {

constexpr Range kEverything{0, ~Address{0}};

std::mutex state_mutex;
thread_local bool is_locked = false;

// liburing makes its system calls itself, so the guard misses them, but a ring has a descriptor.
// After its first 50 ms, looking may take a 50th of the time.
bool has_io_uring() {
  static auto paid_until = Clock::now();
  const auto began = Clock::now();
  DIR* folder =
      paid_until < began + std::chrono::milliseconds(2500) ? opendir("/proc/self/fd") : nullptr;
  if (folder == nullptr) {
    return false;
  }
  const int descriptor = dirfd(folder);
  bool has_one = false;
  while (const dirent* entry = readdir(folder)) {  // NOLINT(concurrency-mt-unsafe): its own stream.
    std::array<char, 32> target{};
    has_one = has_one ||
              (descriptor >= 0 && readlinkat(descriptor, entry->d_name, target.data(), 31) > 0 &&
               std::string_view(target.data()) == "anon_inode:[io_uring]");
  }
  closedir(folder);
  paid_until = std::max(paid_until, began) + 50 * (Clock::now() - began);
  return has_one;
}

}  // namespace

Locked::Locked() {
  is_locked = true;
  state_mutex.lock();
}

Locked::~Locked() {
  state_mutex.unlock();
  is_locked = false;
}

State* Locked::operator->() const {
  static auto* const kState = new State;  // The program's threads may outlive destructors.
  return kState;
}

bool Locked::by_this_thread() { return is_locked; }

State::State()
    : pages([this](Range range, int protection) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the GPU's addresses are kept as numbers.
        if (mprotect(reinterpret_cast<void*>(range.begin), range.size(), protection) != 0) {
          findings.not_seen("host");
        }
      }) {}

Queue::iterator State::add(Work work, Pieces pieces, bool is_ready) {
  findings.add_work(work);
  if (const WorkPtr repeat = repeats.note(work)) {
    findings.not_seen("repeat", repeat->site, repeat->name, work.site);
  }
  pages.close_all();
  watch(work, pieces, false);
  queue.push_back({std::make_shared<const Work>(std::move(work)), std::move(pieces), is_ready});
  return std::prev(queue.end());
}

void State::watch(const Work& work, const Pieces& pieces, bool is_guess) {
  const auto is_pinned = [&](const Piece& piece) {
    return buffers.side_of(piece.begin) == Side::pinned;
  };
  if (work.is_known_to(streams.host()) || std::none_of(pieces.begin(), pieces.end(), is_pinned)) {
    return;
  }
  if (can_watch_host && has_io_uring()) {
    stop_watching_host(true);
  }
  if (!can_watch_host || !pages.watch(work, pieces, buffers, is_guess)) {
    findings.not_seen(can_watch_host ? "host_edges" : "host", work.site, work.name);
  }
}

void State::stop_watching_host(bool always) {
  if (pages.watches(kEverything)) {
    findings.not_seen("host");
    pages.drop(kEverything);
    can_watch_host = false;
  }
  can_watch_host = can_watch_host && !always;
}

bool State::learn(const VectorClock& clock, const char* call, Site site, std::uint32_t stream) {
  if (!streams.learn(clock)) {
    return false;
  }
  if (pages.watches(kEverything) && has_io_uring()) {  // It was set up while they were protected.
    stop_watching_host(true);
  }
  pages.drop_known(streams.host());
  if (call != nullptr) {
    findings.add_step({streams.next_serial(), call, site, 0, stream});
  }
  return true;
}

}  // namespace synclab::races
