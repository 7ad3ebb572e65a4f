// What the guard calls, once the driver has loaded the library that checks.
#pragma once

#include <csignal>
#include <cstdint>

namespace synclab::races {

// What a system call does to some bytes. With `unknown`, it may use any others too.
enum class KernelUse : std::uint8_t { reads, writes, unknown, protects };

struct Hooks {
  // Of SIGSEGV and SIGTRAP. Returns false for a signal that is the program's own.
  bool (*on_signal)(int number, siginfo_t* info, void* context);
  // Lets the kernel at these bytes. `held` is null at first, and stays so if none is pinned. Its
  // two lowest bits stay clear. For other memory it neither locks nor allocates: malloc makes calls
  // too.
  void* (*hold)(void* held, std::uint64_t begin, std::uint64_t bytes, KernelUse use);
  void (*release)(void* held);
  // Opens every page, for the rest of the run. It may neither lock nor allocate.
  void (*stop_watching)();
  void (*finish)();
};

using Protect = bool (*)(std::uint64_t begin, std::uint64_t bytes, int protection);

// A checked process maps one byte under this name. By it, another process asks for its pages.
constexpr const char* kRequestName = "synclab: pages wanted?";
enum class Request : std::uint8_t { none, made, granted };

}  // namespace synclab::races

// Returns how to protect pages, or null if none may be.
extern "C" synclab::races::Protect synclab_guard_attach(const synclab::races::Hooks* hooks);
