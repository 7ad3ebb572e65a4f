#include "state.hpp"

#include "pinned.hpp"

namespace synclab::races {
namespace {

std::mutex state_mutex;
thread_local bool is_locked = false;

// With what was done to the pages without the lock.
void catch_up(State& state) {
  if (must_stop_watching && state.can_watch_host) {
    state.stop_watching_host();
  }
  if (were_all_opened && were_all_opened.exchange(false) && state.pages.watches(Pages::kAll)) {
    state.findings.not_seen("host_edges");
    state.pages.refresh_all();
  }
}

}  // namespace

Locked::Locked() {
  is_locked = true;
  state_mutex.lock();
  catch_up(**this);
}

Locked::~Locked() {
  catch_up(**this);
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
        if (!protect_if_allowed(range, protection)) {
          findings.not_seen(calls_that_need_all != 0 ? "host_edges" : "host");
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
  if (!can_watch_host || !pages.watch(work, pieces, buffers, is_guess)) {
    findings.not_seen(can_watch_host ? "host_edges" : "host", work.site, work.name);
  }
}

void State::stop_watching_host() {
  if (pages.watches(Pages::kAll)) {
    findings.not_seen("host");
    pages.drop(Pages::kAll);
  }
  can_watch_host = false;
}

bool State::learn(const VectorClock& clock, const char* call, Site site, std::uint32_t stream) {
  if (!streams.learn(clock)) {
    return false;
  }
  pages.drop_known(streams.host());
  if (call != nullptr) {
    findings.add_step({streams.next_serial(), call, site, 0, stream});
  }
  return true;
}

}  // namespace synclab::races
