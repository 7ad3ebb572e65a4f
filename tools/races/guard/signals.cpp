// The handlers of SIGSEGV and SIGTRAP stay ours, and pass on what is the program's. Neither signal
// is ever blocked, since a blocked fault kills.
#include <ucontext.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>

#include "next.hpp"

namespace {

using synclab::races::Arguments;
using synclab::races::Hooks;
using synclab::races::hooks;
using synclab::races::Next;

std::array<struct sigaction, 2> programs_actions;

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

// NOLINTBEGIN(performance-no-int-to-ptr): the arguments are passed on as words.
long with_mask(Next& next, Arguments given, std::size_t which) {
  sigset_t allowed;
  if (given[which] != 0) {
    allowed = *reinterpret_cast<const sigset_t*>(given[which]);
    leave_ours_out(allowed);
    given[which] = reinterpret_cast<std::size_t>(&allowed);
  }
  return next(given);
}
// NOLINTEND(performance-no-int-to-ptr)

// dlsym is not safe in a signal's handler, where these are called.
__attribute__((constructor)) void look_up_early() {
  for (Next* next : {&next_sigaction, &next_signal, &next_sigprocmask, &next_sigmask, &next_exit}) {
    next->as<void*>();
  }
}

}  // namespace

#pragma GCC visibility push(default)

SYNCLAB_WRAP(sigsuspend, with_mask, 0)
SYNCLAB_WRAP(ppoll, with_mask, 3)
SYNCLAB_WRAP(pselect, with_mask, 5)
SYNCLAB_WRAP(epoll_pwait, with_mask, 4)
SYNCLAB_WRAP(pthread_attr_setsigmask_np, with_mask, 1)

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

#ifdef __x86_64__
// The C library blocks every signal in the thread that it starts for a timer.
int guarded_timer_create(clockid_t, sigevent*, timer_t*) __asm__("timer_create");
int guarded_timer_create(clockid_t clock, sigevent* event, timer_t* timer) {
  static Next of_libc{"timer_create", "GLIBC_2.3.3"};
  const auto next = of_libc.as<decltype(&timer_create)>();
  if (event == nullptr || event->sigev_notify != SIGEV_THREAD) {
    return next(clock, event, timer);
  }
  // It is never freed, since a timer's thread may start after timer_delete.
  auto* programs = static_cast<sigevent*>(std::malloc(sizeof(sigevent)));
  if (programs == nullptr) {
    return -1;
  }
  sigevent ours = *programs = *event;
  ours.sigev_value.sival_ptr = programs;
  ours.sigev_notify_function = [](sigval value) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    set_mask(next_sigmask, SIG_SETMASK, &blocked, nullptr);
    const auto* wanted = static_cast<const sigevent*>(value.sival_ptr);
    wanted->sigev_notify_function(wanted->sigev_value);
  };
  return next(clock, &ours, timer);
}
#endif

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
