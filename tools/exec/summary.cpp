#include "summary.hpp"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <ctime>

#include "driver.hpp"
#include "settings.hpp"

namespace synclab::exec {
namespace {

std::atomic<long> waits;
std::atomic<long> slept_us;
std::atomic<bool> is_forked;
struct stat first_stderr;

// A program may have closed standard error, and opened a file of data in its place.
bool stderr_is_the_same() {
  struct stat now{};
  return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
         now.st_ino == first_stderr.st_ino;
}

__attribute__((constructor)) void start_counting() {
  if (!settings().summary) {
    return;
  }
  fstat(STDERR_FILENO, &first_stderr);
  pthread_atfork(nullptr, nullptr, [] {
    waits = slept_us = 0;
    is_forked = true;
  });
}

__attribute__((destructor)) void print_summary() {
  if (!settings().summary || !has_found_driver() || (is_forked && waits == 0) ||
      !stderr_is_the_same()) {
    return;
  }
  timespec cpu{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  dprintf(STDERR_FILENO, "synclab exec: %s (process %d) used %.2f s of CPU.",
          program_invocation_short_name, getpid(),
          static_cast<double>(cpu.tv_sec) + 1e-9 * static_cast<double>(cpu.tv_nsec));
  if (settings().forced_mode == 0 || slept_us > 0) {
    dprintf(STDERR_FILENO,
            " It saved up to %.2f s, asleep in %ld waits that would spin by default.",
            1e-6 * static_cast<double>(slept_us), waits.load());
  }
  dprintf(STDERR_FILENO, "\n");
}

}  // namespace

// Threads would contend for these, so they are counted only on request.
void count_wait() {
  if (settings().summary) {
    ++waits;
  }
}

void count_sleep(Microseconds length) {
  if (settings().summary) {
    slept_us += static_cast<long>(length.count());
  }
}

}  // namespace synclab::exec
