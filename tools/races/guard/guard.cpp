// Preloaded into the program, so that protected pages change nothing that it can notice.
//
// A system call on a protected page would fail with EFAULT, so the C library's calls that pass a
// buffer hold its pages open. The handlers of SIGSEGV and SIGTRAP stay ours, and pass on what is
// the program's. Neither signal is ever blocked, since a blocked fault kills.
//
// Until the program starts CUDA, each call is only passed on. It needs no libstdc++.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "hooks.hpp"

namespace {

using synclab::races::Hooks;
using Arguments = std::array<std::size_t, 6>;  // All of these calls take only words.
using Function = long (*)(std::size_t, std::size_t, std::size_t, std::size_t, std::size_t,
                          std::size_t);

std::atomic<const Hooks*> hooks;
std::array<struct sigaction, 2> programs_actions;

struct Next {
  const char* name;
  std::atomic<void*> found = nullptr;

  template <typename Type>
  Type as() {
    if (found.load(std::memory_order_relaxed) == nullptr) {
      found = dlsym(RTLD_NEXT, name);
    }
    return reinterpret_cast<Type>(found.load(std::memory_order_relaxed));
  }
};
Next next_sigaction{"sigaction"};
Next next_signal{"signal"};
Next next_sigprocmask{"sigprocmask"};
Next next_sigmask{"pthread_sigmask"};
Next next_exit{"_exit"};

int real_sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  return next_sigaction.as<decltype(&sigaction)>()(number, action, old);
}

struct sigaction* programs_action(int number) {
  const bool is_ours = hooks != nullptr && (number == SIGSEGV || number == SIGTRAP);
  return is_ours ? &programs_actions[number == SIGTRAP ? 1 : 0] : nullptr;
}

void leave_ours_out(sigset_t& set) {
  sigdelset(&set, SIGSEGV);
  sigdelset(&set, SIGTRAP);
}

void pass_on(int number, siginfo_t* info, ucontext_t* context) {
  const struct sigaction action = *programs_action(number);
  const auto has = [&](unsigned flag) {
    return (static_cast<unsigned>(action.sa_flags) & flag) != 0;
  };
  const bool was_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) {
    return;
  }
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    const struct sigaction by_default{};
    real_sigaction(number, &by_default, nullptr);
    if (was_sent || number == SIGTRAP) {  // A fault comes again by itself.
      raise(number);
    }
    return;
  }
  if (has(SA_RESETHAND)) {
    programs_action(number)->sa_handler = SIG_DFL;
  }
  sigset_t blocked;
  sigorset(&blocked, &context->uc_sigmask, &action.sa_mask);
  if (!has(SA_NODEFER)) {
    sigaddset(&blocked, number);
  }
  next_sigmask.as<decltype(&pthread_sigmask)>()(SIG_SETMASK, &blocked, nullptr);
  if (has(SA_SIGINFO)) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

void on_signal(int number, siginfo_t* info, void* context) {
  const int error = errno;
  const bool is_ours = hooks.load()->on_signal(number, info, context);
  errno = error;
  if (!is_ours) {
    pass_on(number, info, static_cast<ucontext_t*>(context));
  }
}

int set_mask(Next& next, int how, const sigset_t* set, sigset_t* old) {
  sigset_t allowed;
  if (set != nullptr && how != SIG_UNBLOCK) {
    allowed = *set;
    leave_ours_out(allowed);
    set = &allowed;
  }
  return next.as<decltype(&sigprocmask)>()(how, set, old);
}

// How a call's arguments name its buffers.
enum class Shape : std::uint8_t { bytes, items, checked_items, text, vector, message };

// NOLINTBEGIN(performance-no-int-to-ptr): the arguments are passed on as words.
void* hold_vector(const iovec* parts, std::size_t count, bool writes) {
  void* held = nullptr;
  for (std::size_t index = 0; parts != nullptr && count <= UIO_MAXIOV && index < count; ++index) {
    held = hooks.load()->hold(held, parts[index].iov_base, parts[index].iov_len, writes);
  }
  return held;
}

void* hold(Shape shape, const std::size_t* given, bool writes) {
  const auto* first = reinterpret_cast<const char*>(given[0]);
  if (first == nullptr) {
    return nullptr;
  }
  if (shape == Shape::vector) {
    return hold_vector(reinterpret_cast<const iovec*>(first), static_cast<unsigned>(given[1]),
                       writes);
  }
  if (shape == Shape::message) {
    const auto* message = reinterpret_cast<const msghdr*>(first);
    return hold_vector(message->msg_iov, message->msg_iovlen, writes);
  }
  const std::size_t bytes = shape == Shape::text    ? std::strlen(first)
                            : shape == Shape::bytes ? given[1]
                            : shape == Shape::items ? given[1] * given[2]
                                                    : given[2] * given[3];
  return hooks.load()->hold(nullptr, first, bytes, writes);
}
// NOLINTEND(performance-no-int-to-ptr)

long call(Next& next, const Arguments& given, Shape shape, std::size_t first, bool writes) {
  void* held = hooks != nullptr ? hold(shape, &given[first], writes) : nullptr;
  const long result =
      next.as<Function>()(given[0], given[1], given[2], given[3], given[4], given[5]);
  if (held != nullptr) {
    const int error = errno;
    hooks.load()->release(held);
    errno = error;
  }
  return result;
}

// dlsym is not safe in a signal's handler, where these are called.
__attribute__((constructor)) void look_up_early() {
  for (Next* next : {&next_sigaction, &next_signal, &next_sigprocmask, &next_sigmask, &next_exit}) {
    next->as<void*>();
  }
}

}  // namespace

#pragma GCC visibility push(default)

// The names are given to the assembler, so that they need not match the headers' declarations.
#define SYNCLAB_WITH_BUFFER(name, shape, first, writes)                                          \
  static Next next_of_##name{#name};                                                             \
  __attribute__((constructor)) static void look_up_##name() { next_of_##name.as<void*>(); }      \
  long guarded_##name(std::size_t, std::size_t, std::size_t, std::size_t, std::size_t,           \
                      std::size_t) __asm__(#name);                                               \
  long guarded_##name(std::size_t a, std::size_t b, std::size_t c, std::size_t d, std::size_t e, \
                      std::size_t f) {                                                           \
    return call(next_of_##name, {a, b, c, d, e, f}, Shape::shape, first, writes);                \
  }
#define SYNCLAB_BOTH_WAYS(fills, takes, shape, first) \
  SYNCLAB_WITH_BUFFER(fills, shape, first, true) SYNCLAB_WITH_BUFFER(takes, shape, first, false)

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the C library's names.
SYNCLAB_BOTH_WAYS(read, write, bytes, 1)
SYNCLAB_BOTH_WAYS(pread, pwrite, bytes, 1)
SYNCLAB_BOTH_WAYS(pread64, pwrite64, bytes, 1)
SYNCLAB_BOTH_WAYS(recv, send, bytes, 1)
SYNCLAB_BOTH_WAYS(recvfrom, sendto, bytes, 1)
SYNCLAB_BOTH_WAYS(readv, writev, vector, 1)
SYNCLAB_BOTH_WAYS(preadv, pwritev, vector, 1)
SYNCLAB_BOTH_WAYS(preadv64, pwritev64, vector, 1)
SYNCLAB_BOTH_WAYS(preadv2, pwritev2, vector, 1)
SYNCLAB_BOTH_WAYS(preadv64v2, pwritev64v2, vector, 1)
SYNCLAB_BOTH_WAYS(process_vm_readv, process_vm_writev, vector, 1)
SYNCLAB_BOTH_WAYS(recvmsg, sendmsg, message, 1)
SYNCLAB_BOTH_WAYS(fread, fwrite, items, 0)
SYNCLAB_BOTH_WAYS(fread_unlocked, fwrite_unlocked, items, 0)
SYNCLAB_WITH_BUFFER(__read_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__pread_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__pread64_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__recv_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__recvfrom_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__fread_chk, checked_items, 0, true)
SYNCLAB_WITH_BUFFER(__fread_unlocked_chk, checked_items, 0, true)
SYNCLAB_WITH_BUFFER(getrandom, bytes, 0, true)
SYNCLAB_WITH_BUFFER(fputs, text, 0, false)
SYNCLAB_WITH_BUFFER(puts, text, 0, false)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

int guarded_sigaction(int, const struct sigaction*, struct sigaction*) __asm__("sigaction");
int guarded_sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  struct sigaction wanted{};
  if (action != nullptr) {
    wanted = *action;
    leave_ours_out(wanted.sa_mask);
  }
  struct sigaction* kept = programs_action(number);
  if (kept == nullptr) {
    return real_sigaction(number, action != nullptr ? &wanted : nullptr, old);
  }
  if (old != nullptr) {
    *old = *kept;
  }
  if (action != nullptr) {
    *kept = wanted;
  }
  return 0;
}

sighandler_t guarded_signal(int, sighandler_t) __asm__("signal");
sighandler_t guarded_signal(int number, sighandler_t handler) {
  if (programs_action(number) == nullptr) {
    return next_signal.as<decltype(&signal)>()(number, handler);
  }
  struct sigaction action{};
  action.sa_handler = handler;
  guarded_sigaction(number, &action, &action);
  return action.sa_handler;
}

// What signal() is in strict C.
sighandler_t guarded_sysv_signal(int, sighandler_t) __asm__("__sysv_signal");
sighandler_t guarded_sysv_signal(int number, sighandler_t handler) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESETHAND | SA_NODEFER;  // NOLINT(bugprone-signed-bitwise)
  return guarded_sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

int guarded_sigprocmask(int, const sigset_t*, sigset_t*) __asm__("sigprocmask");
int guarded_sigprocmask(int how, const sigset_t* set, sigset_t* old) {
  return set_mask(next_sigprocmask, how, set, old);
}

int guarded_sigmask(int, const sigset_t*, sigset_t*) __asm__("pthread_sigmask");
int guarded_sigmask(int how, const sigset_t* set, sigset_t* old) {
  return set_mask(next_sigmask, how, set, old);
}

// Python's workers leave this way, with no atexit.
void guarded_exit(int) __asm__("_exit");
void guarded_exit(int status) {
  if (const Hooks* attached = hooks) {
    attached->finish();
  }
  next_exit.as<void (*)(int)>()(status);
}

extern "C" void synclab_guard_attach(const Hooks* given) {
  struct sigaction ours{};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigfillset(&ours.sa_mask);
  leave_ours_out(ours.sa_mask);
  real_sigaction(SIGSEGV, nullptr, programs_actions.data());
  real_sigaction(SIGTRAP, nullptr, &programs_actions[1]);
  hooks = given;
  real_sigaction(SIGSEGV, &ours, nullptr);
  real_sigaction(SIGTRAP, &ours, nullptr);
}

#pragma GCC visibility pop
