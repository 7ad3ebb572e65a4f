#include "checker.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <optional>
#include <thread>
#include <utility>

#include "held_pages.hpp"
#include "host_accesses.hpp"
#include "kernels.hpp"
#include "sites.hpp"

namespace synclab::races {
namespace {

using namespace std::chrono_literals;

constexpr auto kStuck = 500ms;       // Then work that need not wait for a kernel goes ahead of it.
constexpr auto kFlagsDeadline = 5s;  // For a flag that would explain a suspect.
constexpr auto kDrainDeadline = 3s;  // With no footprint coming.
constexpr auto kFinishDeadline = 60s;
constexpr auto kSaveEvery = 1s;
constexpr std::size_t kMaxSuspects = 10'000;

std::atomic<unsigned> drains_asked;
std::atomic<unsigned> drains_done;
std::atomic<bool> is_finishing;
pid_t owner = 0;

class Checker {
 public:
  explicit Checker(const std::string& folder)
      : file_(folder + "/" + std::to_string(owner) + "-" +
              std::to_string(Clock::now().time_since_epoch().count())) {
    save();
    const int file = open((file_ + ".used").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    void* byte =
        write(file, "0", 1) == 1 ? mmap(nullptr, 1, PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    has_work_ = byte != MAP_FAILED ? static_cast<char*>(byte) : nullptr;
    close(file);
  }

  [[noreturn]] void run() {
    while (true) {
      const unsigned asked = drains_asked;
      const bool drains = asked != drains_done;
      const bool got_records = read_rings();
      if (got_records || !drains) {
        progress_ = Clock::now();
      }
      const bool gives_up = drains && Clock::now() - progress_ > kDrainDeadline;
      const bool is_idle = check_ready(gives_up);
      const bool is_drained = drains && (is_idle || gives_up);
      settle(is_drained);
      grant_pages(request_);
      if (has_news() || is_drained) {
        save();
      }
      if (is_drained) {
        drains_done = asked;
      } else if (!got_records) {
        std::this_thread::sleep_for(is_idle ? 2ms : 200us);
      }
    }
  }

 private:
  bool read_rings() {
    bool got_any = false;
    for (const auto& collector : all_collectors()) {
      got_any |= read_ring(*collector->ring, [&](Record record) {
        if (record.extent.ends_launch) {
          end_launch(record.key.tag(), record.extent.lost);
        } else {
          records_[record.key.tag()].push_back(std::move(record));
        }
      });
      if (__atomic_load_n(&collector->ring->abandoned, __ATOMIC_RELAXED) != 0) {
        collector->is_gone = true;
        give_up_on_kernels(*Locked());
      }
    }
    return got_any;
  }

  // Only this thread takes items out of the queue, so they can be read without the lock.
  void end_launch(unsigned first, bool lost) {
    const auto items = Locked()->in_flight.extract(first);
    for (const auto item : items ? items.mapped() : std::vector<Queue::iterator>()) {
      Pieces pieces;
      std::vector<TensorMap> loaded;
      for (Record& record : records_[item->launch->tag]) {
        add_record(*item->launch, std::move(record), pieces, loaded);
      }
      records_.erase(item->launch->tag);
      merge(pieces);
      complete(*Locked(), *item, std::move(pieces), loaded, lost ? "table_full" : nullptr);
    }
  }

  void give_up_on_kernels(State& state) {
    for (const auto& [first, items] : std::exchange(state.in_flight, {})) {
      for (const auto item : items) {
        complete(state, *item, {}, {}, "unfinished");
      }
    }
    records_.clear();
  }

  static Queue take_ready(State& state) {
    Queue ready;
    std::vector<const Work*> stuck;
    const auto now = Clock::now();
    for (auto next = state.queue.begin(); next != state.queue.end();) {
      const auto item = next++;
      if (std::any_of(stuck.begin(), stuck.end(),
                      [&](const Work* work) { return work->is_known_to(item->work->clock); })) {
        continue;
      }
      if (item->is_ready) {
        ready.splice(ready.end(), state.queue, item);
      } else if (now - item->queued > kStuck) {
        stuck.push_back(item->work.get());
      } else {
        break;
      }
    }
    return ready;
  }

  // What all the work that is still to be checked comes after.
  static VectorClock horizon(const State& state) {
    VectorClock known = state.streams.host();
    for (const Item& item : state.queue) {
      for (Lane lane = 0; lane < known.actors(); ++lane) {
        known.set(lane, std::min(known.of(lane).seen, item.work->clock.of(lane).seen));
      }
    }
    return known;
  }

  // Returns whether nothing is left.
  bool check_ready(bool gives_up) {
    if (gives_up) {
      give_up_on_kernels(*Locked());
    }
    const Queue ready = take_ready(*Locked());
    for (const Item& item : ready) {
      if (!judge_.check(item.work, item.pieces)) {
        Locked()->findings.not_seen("forgotten", item.work->site, item.work->name);
      }
    }
    if (judge_.shadow.wants_sweep()) {
      const VectorClock known = horizon(*Locked());
      judge_.shadow.sweep(known);
    }
    return Locked()->queue.empty();
  }

  // Suspects wait until all that had been queued when they were found is checked.
  void settle(bool all) {
    const Locked state;
    if (!waiting_ && judge_.suspects() != 0) {
      waiting_ = {judge_.suspects(), state->streams.serial(), Clock::now()};
    }
    if (!waiting_) {
      return;
    }
    const WorkPtr& flag_wait = state->last_flag_wait;
    const bool may_be_explained =
        (!state->queue.empty() && state->queue.front().work->serial <= waiting_->serial) ||
        (flag_wait && !flag_wait->is_known_to(state->streams.host()));
    all = all || judge_.suspects() > kMaxSuspects;
    if (all || !may_be_explained || Clock::now() - waiting_->since > kFlagsDeadline) {
      for (const Verdict& verdict : judge_.settle(all ? judge_.suspects() : waiting_->suspects)) {
        state->findings.add(verdict, state->buffers.at(verdict.at));
      }
      waiting_.reset();
    }
  }

  bool has_news() {
    const Locked state;
    if (has_work_ != nullptr && state->findings.kernels + state->findings.copies != 0) {
      *std::exchange(has_work_, nullptr) = '1';
    }
    const auto since = Clock::now() - saved_;
    return (state->findings.news() != news_ && since > 20ms) ||
           (state->streams.serial() != serial_ && since > kSaveEvery);
  }

  // It is opened anew each time, since the program may close any descriptor.
  void save() {
    std::string text;
    {
      const Locked state;
      if (faults_in_handlers.exchange(0) != 0 ||
          (is_finishing && std::exchange(state->calls_on_watched_pages, 0) > 0)) {
        state->findings.not_seen("host_edges");
      }
      text = R"({"pid":)" + std::to_string(owner) + R"(,"framework":")" + framework_ +
             R"(","ended":)" + (is_finishing && state->queue.empty() ? "true," : "false,") +
             state->findings.members() + "}";
      news_ = state->findings.news();
      serial_ = state->streams.serial();
    }
    const int file =
        open((file_ + ".part").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    const bool is_whole =
        write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
    if (close(file) == 0 && is_whole) {
      std::rename((file_ + ".part").c_str(), (file_ + ".json").c_str());
    }
    saved_ = Clock::now();
  }

  struct Waiting {
    std::size_t suspects;
    Serial serial;
    Clock::time_point since;
  };

  std::string file_;
  const char* framework_ = framework();
  std::atomic<Request>* request_ = map_request();
  Judge judge_;
  std::unordered_map<unsigned, std::vector<Record>> records_;
  std::optional<Waiting> waiting_;
  Clock::time_point progress_, saved_;
  std::size_t news_ = 0;
  Serial serial_ = 0;
  char* has_work_ = nullptr;  // A mapped byte, which can be set even if no file can be saved.
};

}  // namespace

void start_checker(const char* folder) {
  owner = getpid();
  auto checker = std::make_unique<Checker>(folder);
  sigset_t all;  // The thread inherits this, so it takes none of the program's signals.
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([checker = std::move(checker)] {
    prctl(PR_SET_NAME, "synclab");
    const InLibrary own;
    checker->run();
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void drain() {
  if (getpid() != owner || Locked::by_this_thread()) {
    return;
  }
  const unsigned asked = ++drains_asked;
  const auto deadline = Clock::now() + kFinishDeadline;
  while (drains_done < asked && Clock::now() < deadline) {
    std::this_thread::sleep_for(200us);
  }
}

void finish() {
  if (getpid() == owner) {  // After vfork, the memory is still the parent's.
    is_finishing = true;
    drain();
  }
}

}  // namespace synclab::races
