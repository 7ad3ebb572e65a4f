// The guard is preloaded into the program, so that protected pages change nothing that it can
// notice. A system call on such a page would fail with EFAULT, and a blocked fault would kill.
//
// So it sees every system call, however it is made, by Linux's syscall user dispatch: the kernel
// sends SIGSYS in place of any call from outside stubs.cpp. dispatch.cpp then opens the call's
// pages (buffers.cpp), and sends the thread on to a stub, which makes the call on the thread's own
// stack and with its own signal mask. signals.cpp keeps SIGSYS, SIGSEGV and SIGTRAP ours.
//
// Dispatch is turned on for one thread at a time, so start.cpp does it before there is a second.
// A process with neither threads nor CUDA is left alone. The guard needs no libstdc++.
#pragma once

#include <sys/syscall.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <cstddef>

#include "hooks.hpp"

namespace synclab::races {

using Word = std::uint64_t;

template <typename Type>
Type* at(Word address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr): from a register.
}

template <typename Type>
Word address_of(Type* pointer) {
  return reinterpret_cast<Word>(pointer);
}

// Older headers lack these.
constexpr long kUringSetup = 425, kUringEnter = 426, kUringRegister = 427, kClone3 = 435,
               kEpollPwait2 = 441;
constexpr int kSetDispatch = 59, kSentByDispatch = 2;

struct SystemCall {
  long number;
  std::array<Word, 6> arguments;
};

inline std::atomic<const Hooks*> hooks;
inline std::atomic<bool> is_dispatching;  // The kernel reads it at each call.

// start.cpp
void stop_watching();
void leave();  // Ends the dispatch as well, for a program that it could harm.

// dispatch.cpp
void on_system_call(const siginfo_t& info, ucontext_t& context);
void on_call_interrupted(ucontext_t& context);

// buffers.cpp
void* hold_buffers(const SystemCall& call);
void* hold_everything(void* held);
bool may_repeat(long number);  // After EFAULT.
bool is_readable(Word begin, Word bytes);

// other_process.cpp. Returns whether a copy from or to another process should be made again.
bool ask_for_pages(const SystemCall& call, long result);

// signals.cpp
constexpr Word bit_of(int signal) { return Word{1} << static_cast<unsigned>(signal - 1); }
constexpr Word kOurSignals = bit_of(SIGSYS) | bit_of(SIGSEGV) | bit_of(SIGTRAP);
void take_signals();
long change_action(const SystemCall& call);
void before_new_mask(const SystemCall& call);
void after_new_stack(const SystemCall& call, ucontext_t& context);
void before_clone(bool will_exec);
void keep_signals_in_child();

}  // namespace synclab::races
