#include "sleeping.hpp"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cerrno>

#include "modes.hpp"
#include "settings.hpp"
#include "summary.hpp"
#include "synclab/wait/linux_clock.hpp"

namespace synclab::exec {
namespace {

struct Thread {
  Policy<detail::LinuxClock> policy{detail::LinuxClock{}};
  Learned* learned = nullptr;
};
__attribute__((tls_model("initial-exec"))) thread_local Thread thread;

std::atomic<bool> yielded_in_wait;

pthread_once_t once = PTHREAD_ONCE_INIT;
pthread_key_t on_thread_exit;
bool has_key;

void release(void* learned) {
  static_cast<Learned*>(learned)->~Learned();
  std::free(learned);
  thread = Thread();
}

// With no key to free it by, a thread learns nothing, and sleeps without a forecast.
void start_learning() {
  pthread_once(&once, [] { has_key = pthread_key_create(&on_thread_exit, release) == 0; });
  Learned* learned = has_key ? make<Learned>() : nullptr;
  if (learned != nullptr && pthread_setspecific(on_thread_exit, learned) == 0) {
    thread.learned = learned;
  } else {
    std::free(learned);
  }
}

}  // namespace

InCall::InCall(CallKind kind, Word what) : is_outermost_(!thread.policy.is_in_call()) {
  if (is_outermost_) {
    thread.policy.enter_call(kind, what);
  }
}

InCall::~InCall() {
  if (is_outermost_) {
    thread.policy.leave_call();
  }
}

int driver_yield() {
  if (settings().forced_mode != 0) {
    return sched_yield();
  }
  const int error = errno;
  if (thread.learned == nullptr && thread.policy.is_in_waiting_call()) {
    yielded_in_wait.store(true, std::memory_order_relaxed);
    start_learning();
  }
  const auto [began_wait, slept] = thread.policy.on_yield(thread.learned);
  if (began_wait) {
    count_wait();
  }
  errno = error;
  if (slept > Microseconds(0)) {
    count_sleep(slept);
    return 0;
  }
  // Outside the calls that are known here, the driver may be waiting for another thread.
  return thread.policy.is_in_call() && !program_yields() ? 0 : sched_yield();
}

int driver_yield_if_in_call() {
  return thread.policy.is_in_call() ? driver_yield() : sched_yield();
}

bool has_yielded_in_wait() { return yielded_in_wait.load(std::memory_order_relaxed); }

void before_query() {
  const int error = errno;
  count_sleep(thread.policy.before_query());
  errno = error;
}

void after_query(Result result) { thread.policy.after_query(result == kNotReady); }

}  // namespace synclab::exec
