#include "sleeping.hpp"

#include <pthread.h>
#include <sched.h>

#include <cerrno>
#include <utility>

#include "modes.hpp"
#include "settings.hpp"
#include "sites.hpp"
#include "summary.hpp"
#include "synclab/wait/linux_clock.hpp"
#include "synclab/wait/pacer.hpp"

namespace synclab::exec {
namespace {

using detail::LinuxClock;
using Kind = InCall::Kind;

// Where the end is uncertain, the time between two looks is at most this share of the work so far.
// That costs a program half of it on average.
constexpr double kPatience = 0.03;

// A full queue holds about 1,000 launches, which take over 1 ms however short they are. A graph may
// take more of the queue.
constexpr Microseconds kFullQueue{400};
constexpr Microseconds kFullQueueOfGraphs{100};

// While each sleep makes room for only a few launches, the kernels are long, and the sleeps grow as
// in one long wait.
constexpr long kFewLaunches = 128;

// After a longer time between two yields, the driver has done work of its own, such as a part of a
// copy. A new wait begins, and to sleep through that would hold up the next part.
constexpr Microseconds kSameWait{50};

// Where waits have been this short, making a forecast could delay their end.
constexpr Microseconds kNotWorthPlanning{25};

// After a sleep, the thread's own code runs with cold caches. That was seen to cost a Python loop
// up to a tenth of its time between two waits, and about this much at most.
constexpr Microseconds kColdCaches{6};

// A sleep beyond kLongestWarm empties the caches further, and slows much more of that code. So a
// wait is slept in short steps unless it lasts twice as long as the code before it, or this long.
constexpr Microseconds kLongestKeptWarm{50'000};

constexpr Microseconds kTightLoop{20};
constexpr Microseconds kSlowestPolling{1000};

struct Knowledge {
  Sites sites;
  detail::Pacer pacer{1};
  detail::Forecast forecast;
};

struct Thread {
  Kind kind;
  Word site;
  Word last_kernel;
  bool has_launched;    // Since the last wait.
  Microseconds anchor;  // The first of those launches, or else the end of that wait.

  long queued;    // Launches since the last synchronization.
  long launches;  // Since the queue was last full.
  Microseconds full_since;

  bool is_waiting;
  bool has_yielded;  // In this call.
  bool has_forecast;
  detail::Learner* learner;  // Of the wait under way, if it is one to learn from.
  Microseconds began;
  Microseconds too_short;  // A wait that ends within this time is not worth sleeping in.
  Microseconds kept_warm;  // One that ends within this time is slept in short steps.
  Microseconds looked;     // When the work was last known to be running.
  Microseconds woke;

  bool was_busy;  // The answer to the program's last query.
  Microseconds polling_since;
  Microseconds polled;
  Knowledge* knowledge;
};
__attribute__((tls_model("initial-exec"))) thread_local Thread thread{};

pthread_key_t on_thread_exit;
pthread_once_t once = PTHREAD_ONCE_INIT;

void forget(void* /*knowledge*/) {
  thread.knowledge->~Knowledge();
  std::free(thread.knowledge);
  thread = {};
}

detail::Learner* learner_here() {
  if (thread.knowledge == nullptr) {
    pthread_once(&once, [] { pthread_key_create(&on_thread_exit, forget); });
    thread.knowledge = make<Knowledge>();
    pthread_setspecific(on_thread_exit, thread.knowledge);
  }
  return thread.knowledge != nullptr ? thread.knowledge->sites.at(thread.site) : nullptr;
}

void end_wait() {
  if (thread.learner != nullptr) {
    thread.learner->add({thread.looked - thread.began, thread.woke - thread.began},
                        thread.began - thread.anchor);
  }
  thread.learner = nullptr;
  thread.is_waiting = false;
}

// Otherwise a launch waits for something else, such as its module.
bool may_be_full() { return thread.queued >= kFewLaunches; }

void begin_wait(Microseconds now) {
  const bool is_known_call = thread.kind == Kind::synchronize || thread.kind == Kind::may_wait;
  thread.learner = is_known_call && !thread.has_yielded ? learner_here() : nullptr;
  thread.is_waiting = thread.has_yielded = true;
  thread.has_forecast = false;
  thread.began = now;
  const Microseconds own_work = now - thread.woke;
  thread.too_short =
      std::max(kNotWorthPlanning, std::min(own_work / 10, kColdCaches) / kPatience - own_work);
  thread.kept_warm = std::min(2 * own_work, kLongestKeptWarm);
  if (thread.kind == Kind::kernel && (std::exchange(thread.launches, 0) >= kFewLaunches ||
                                      !may_be_full() || now - thread.woke > detail::kLongestEver)) {
    thread.full_since = now;
  }
  count_wait();
}

Microseconds sleep_unforeseen(Microseconds elapsed) {
  return std::min(kPatience * elapsed, detail::kLongestEver);
}

Microseconds choose_sleep(Microseconds now) {
  const Microseconds elapsed = now - thread.began;
  if (thread.kind == Kind::kernel && may_be_full()) {
    return std::max(kFullQueue, sleep_unforeseen(now - thread.full_since));
  }
  if (thread.kind == Kind::graph && may_be_full()) {
    return std::max(kFullQueueOfGraphs, sleep_unforeseen(elapsed));
  }
  if (thread.learner == nullptr || thread.learner->is_empty()) {
    return sleep_unforeseen(elapsed);
  }
  auto& [sites, pacer, forecast] = *thread.knowledge;
  if (!thread.has_forecast) {
    if (elapsed < thread.too_short && thread.learner->last_ended_within(thread.too_short)) {
      return {};
    }
    thread.has_forecast = true;
    pacer.begin_wait();
    forecast = thread.learner->forecast(thread.began - thread.anchor);
    return {};  // That took time, so look again first.
  }
  const bool stays_warm = std::max(elapsed, forecast.earliest()) < thread.kept_warm;
  return std::min(stays_warm ? detail::kLongestWarm : pacer.longest_sleep(elapsed),
                  pacer.sleep_for(forecast, elapsed, kPatience * (now - thread.anchor)));
}

// Whether it slept.
bool pause_in_wait() {
  const Microseconds now = LinuxClock::now();
  if (!thread.is_waiting || now - thread.woke > kSameWait) {
    end_wait();
    begin_wait(now);
  }
  const bool had_forecast = thread.has_forecast;
  const Microseconds sleep = choose_sleep(now);
  thread.looked = thread.woke = now;
  if (sleep < detail::kShortestSleep) {
    thread.woke = had_forecast == thread.has_forecast ? now : LinuxClock::now();
    return false;
  }
  LinuxClock::sleep(sleep);
  thread.woke = LinuxClock::now();
  if (thread.has_forecast) {
    thread.knowledge->pacer.observe(sleep, thread.woke - now);
  }
  count_sleep(thread.woke - now);
  return true;
}

}  // namespace

InCall::InCall(Kind kind, Word what) : is_outermost_(thread.kind == Kind::none) {
  if (!is_outermost_) {
    return;
  }
  thread.kind = kind;
  thread.is_waiting = thread.has_yielded = false;
  if (kind == Kind::kernel || kind == Kind::graph) {
    thread.last_kernel = what;
    ++thread.queued;
    ++thread.launches;
    thread.polled = {};
    if (!thread.has_launched) {
      thread.has_launched = true;
      thread.anchor = LinuxClock::now();
    }
  } else {
    thread.site = what ^ (thread.last_kernel * 0x9E3779B97F4A7C15);
  }
}

InCall::~InCall() {
  if (!is_outermost_) {
    return;
  }
  end_wait();
  if (thread.kind == Kind::synchronize || (thread.kind == Kind::may_wait && thread.has_yielded)) {
    thread.has_launched = false;
    thread.anchor = thread.has_yielded ? thread.woke : thread.anchor;
  }
  if (thread.kind == Kind::synchronize) {
    thread.queued = 0;
  }
  thread.kind = Kind::none;
}

// The sleep comes before a query that is likely to be in vain, so that the answer is fresh. It does
// not come after one that succeeded: that loop has got somewhere.
void before_query() {
  const Microseconds now = LinuxClock::now();
  if (now - thread.polled > kTightLoop) {
    thread.polling_since = now;
  }
  const Microseconds sleep =
      std::min(sleep_unforeseen(now - thread.polling_since), kSlowestPolling);
  if (thread.was_busy && sleep >= detail::kShortestSleep) {
    const int error = errno;
    LinuxClock::sleep(sleep);
    count_sleep(LinuxClock::now() - now);
    errno = error;
  }
}

void after_query(Result result) {
  thread.was_busy = result == kNotReady;
  thread.polled = LinuxClock::now();
}

}  // namespace synclab::exec

SYNCLAB_EXPORT int sched_yield() noexcept {
  using namespace synclab::exec;
  if (is_in_driver(__builtin_return_address(0)) && settings().forced_mode == 0) {
    const int error = errno;
    const bool slept = pause_in_wait();
    errno = error;
    // Outside the calls that are known here, the driver may be waiting for another thread.
    if (slept || (thread.kind != Kind::none && !program_yields())) {
      return 0;
    }
  }
  return static_cast<int>(syscall(SYS_sched_yield));
}
