// What the guard calls, once the driver has loaded the library that checks.
#pragma once

#include <csignal>
#include <cstddef>

namespace synclab::races {

struct Hooks {
  // Of SIGSEGV and SIGTRAP. Returns false for a signal that is the program's own.
  bool (*on_signal)(int number, siginfo_t* info, void* context);
  // Lets the kernel at these bytes. `held` is null at first, and stays so if none is pinned.
  void* (*hold)(void* held, const void* begin, std::size_t bytes, bool writes);
  void (*release)(void* held);
  // Opens every page, for the rest of the run. Unless `always`, only if one is protected now.
  void (*stop_watching)(bool always);
  void (*finish)();
};

}  // namespace synclab::races

extern "C" void synclab_guard_attach(const synclab::races::Hooks* hooks);
