// Signals, their masks and stacks, and the calls that they interrupt.
#include <execinfo.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "watched_page.hpp"

namespace {

std::atomic<int> calls;
sigjmp_buf recovery;

void count(int /*number*/) { calls += getpid() > 0 ? 1 : 0; }

void touch(int number) {
  *static_cast<volatile char*>(rest) = 'a';
  count(number);
}

long own_write(const char* byte) { return syscall(SYS_write, ends[1], byte, 1); }

void crash() { *const_cast<volatile char*>("constant") = 0; }  // NOLINT(*-const-cast)

void handle(int number, void (*handler)(int), unsigned flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  sigfillset(&action.sa_mask);
  sigaction(number, &action, nullptr);
}

// The second read waits, on the page, until a signal comes.
long read_under_signals(unsigned flags) {
  handle(SIGPROF, count, flags);
  download();
  std::thread sender([reader = pthread_self()] {
    for (int sent = 0; sent < 100; ++sent) {
      pthread_kill(reader, SIGPROF);
      usleep(1000);
    }
    calls += static_cast<int>(write(ends[1], "ab", 2));
  });
  const long result = read(ends[0], rest, 4) == 4 ? read(ends[0], rest, 4) : 0;
  sender.join();
  return result;
}

// NOLINTBEGIN(bugprone-throwing-static-initialization, cert-err58-cpp, concurrency-mt-unsafe)
WAY(in_a_timers_thread) {  // The C library blocks every signal there.
  download();
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = [](sigval /*value*/) { touch(0); };
  timer_t timer = nullptr;
  const itimerspec soon{{0, 0}, {0, 1}};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &soon, nullptr);
  while (calls == 0) {
    usleep(1000);
  }
  return true;
}

WAY(while_suspended) {
  download();
  handle(SIGUSR1, touch);
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGALRM);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  raise(SIGUSR1);
  sigdelset(&all, SIGUSR1);
  sigsuspend(&all);
  return calls == 1;
}

WAY(in_an_interrupted_read) { return read_under_signals(0) == -1; }

WAY(in_a_restarted_read) { return read_under_signals(SA_RESTART) == 2; }

WAY(in_a_cancelled_read) {
  download();
  pthread_t reader{};
  const auto read_for_ever = [](void* /*nothing*/) -> void* {
    const struct Counts {
      ~Counts() { count(0); }
    } when_unwound;
    while (read(ends[0], rest, 4) == 4) {
    }
    return nullptr;
  };
  pthread_create(&reader, nullptr, read_for_ever, nullptr);
  usleep(100'000);
  void* result = nullptr;
  pthread_cancel(reader);
  pthread_join(reader, &result);
  return result == PTHREAD_CANCELED && calls == 1;
}

WAY(with_its_own_actions) {
  download();
  const std::array numbers{SIGSYS, SIGTRAP, SIGSEGV, SIGUSR2};
  return std::all_of(numbers.begin(), numbers.end(), [](int number) {
    const int before = calls;
    const bool had_none = std::signal(number, count) == SIG_DFL;
    // NOLINTNEXTLINE(bugprone-command-processor): its child resets every handler.
    const bool has_run = std::system("true") == 0 && raise(number) == 0 && calls == before + 1;
    return had_none && has_run && std::signal(number, SIG_IGN) == count && raise(number) == 0;
  });
}

WAY(with_a_backtrace_from_a_call) {
  static void* caller = __builtin_return_address(0);
  std::array<void*, 1> loads_the_unwinder{};
  backtrace(loads_the_unwinder.data(), 1);
  download();
  handle(SIGUSR1, [](int /*number*/) {
    std::array<void*, 32> frames{};
    backtrace(frames.data(), frames.size());
    calls = static_cast<int>(std::count(frames.begin(), frames.end(), caller));
  });
  return raise(SIGUSR1) == 0 && calls == 1;
}

WAY(in_a_crash_handler) {
  handle(SIGSEGV, [](int number) { touch(number), _exit(0); });
  download();
  crash();
  return false;
}

WAY(in_a_crash_handler_that_crashes) {
  handle(SIGSEGV, [](int /*number*/) { ++calls == 1 ? crash() : _exit(0); });
  download();
  crash();
  return false;
}

WAY(in_chained_crash_handlers) {
  handle(SIGSEGV, [](int number) {
    handle(number, [](int /*number*/) { _exit(calls == 1 ? 0 : 9); });
    raise(number);  // It waits until this handler has returned.
    count(number);
  });
  download();
  crash();
  return false;
}

WAY(with_a_small_alternate_stack) {
  static std::array<char, 8192> memory;
  const stack_t stack{memory.data(), 0, memory.size()};
  sigaltstack(&stack, nullptr);
  const auto recover = [](int number) {
    std::array<volatile char, 3000> used{};
    count(number + used[0]);
    siglongjmp(recovery, 1);
  };
  handle(SIGSEGV, recover, SA_ONSTACK);
  download();
  touch(0);
  for (volatile int crashes = 0; crashes < 2; crashes = crashes + 1) {
    if (sigsetjmp(recovery, 1) == 0) {
      crash();
    }
  }
  stack_t shown{};
  sigaltstack(nullptr, &shown);
  return calls == 3 && shown.ss_sp == stack.ss_sp && shown.ss_size == stack.ss_size;
}

WAY(in_a_handler_that_interrupts_malloc) {
  std::thread([] {}).join();  // From now on, malloc locks.
  download();
  handle(SIGPROF, [](int number) {
    const bool has_probed =
        own_write(nullptr) < 0 && own_write(rest) == 1 && read(ends[0], rest, 4) > 0;
    has_probed ? count(number) : _exit(9);
  });
  const itimerval often{{0, 100}, {0, 100}};
  setitimer(ITIMER_PROF, &often, nullptr);
  while (calls < 50) {
    void* volatile block = std::malloc(50'000);
    std::free(block);
  }
  return true;
}

WAY(with_gos_signal) {
  download();
  handle(SIGURG, count, SA_ONSTACK);
  return read(ends[0], rest, 4) == 4 && raise(SIGURG) == 0 && calls == 1;
}
// NOLINTEND(bugprone-throwing-static-initialization, cert-err58-cpp, concurrency-mt-unsafe)

}  // namespace
