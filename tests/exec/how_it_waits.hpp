#pragma once

#include <sys/resource.h>

#include <cstdio>
#include <functional>

inline long sleeps() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

inline void say_how_it_waits(const char* what, const std::function<void()>& call) {
  const long before = sleeps();
  call();
  std::printf("%s %s\n", what, sleeps() - before > 8 ? "sleeps" : "spins");
}
