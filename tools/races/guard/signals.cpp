// The handlers of SIGSYS, SIGSEGV and SIGTRAP stay ours, and pass on what is the program's. None of
// them is blocked while the program's code runs. The program sees only the actions that it set.
#ifdef __x86_64__
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "stubs.hpp"

namespace synclab::races {
namespace {

struct Action {  // As the kernel has it.
  Word handler, flags, restorer, mask;

  [[nodiscard]] bool has_function() const { return handler > 1; }  // Not SIG_DFL or SIG_IGN.
  [[nodiscard]] bool has(unsigned flag) const { return (flags & flag) != 0; }
  void call(int number, siginfo_t* info, void* context) const {
    at<void(int, siginfo_t*, void*)>(handler)(number, info, context);
  }
};

constexpr int kLastSignal = 64;
constexpr Word kHasRestorer = 0x04000000;
constexpr std::size_t kStackRoom = 64U << 10U;

std::array<Action, kLastSignal + 1> programs_actions;
Word restorer;  // The C library's, by which unwinders know a signal's frame.

struct OfThread {
  Word as_if_blocked;  // Those of ours that the program's running handler would have blocked.
  siginfo_t deferred;  // One of those that was sent meanwhile.
  long lender;  // This process's id, if its last child shares its memory until it calls exec.
  stack_t programs_stack, larger_stack;
};
__attribute__((tls_model("initial-exec"))) thread_local OfThread thread;

bool is_borrower() { return thread.lender != 0 && thread.lender != synclab_kernel(SYS_getpid); }
bool is_ours(int number) { return (bit_of(number) & kOurSignals) != 0; }

long exchange_action(Word number, const Action* action, Action* old) {
  return synclab_kernel(SYS_rt_sigaction, number, address_of(action), address_of(old), 8);
}

void set_mask(Word mask) {
  synclab_kernel(SYS_rt_sigprocmask, SIG_SETMASK, address_of(&mask), 0, 8);
}

// It arrives once this handler has returned, and so at the program's own place.
void send_again(siginfo_t info) {
  set_mask(~Word{0});
  synclab_kernel(SYS_rt_tgsigqueueinfo, synclab_kernel(SYS_getpid), synclab_kernel(SYS_gettid),
                 info.si_signo, address_of(&info));
}

void keep_blocked_only(Word signals) {
  thread.as_if_blocked &= signals;
  const int number = thread.deferred.si_signo;
  if (number != 0 && (thread.as_if_blocked & bit_of(number)) == 0) {
    send_again(std::exchange(thread.deferred, {}));
  }
}

void pass_on(int number, siginfo_t* info, ucontext_t* context) {
  const Action action = programs_actions[number];
  const Word before = is_dispatching ? thread.as_if_blocked : 0;
  const bool is_blocked = (before & bit_of(number)) != 0;
  const bool was_sent = info->si_code <= 0;  // A fault can be neither blocked nor ignored.
  if (was_sent && is_blocked) {
    thread.deferred = *info;
    return;
  }
  if (was_sent && action.handler == address_of(SIG_IGN)) {
    return;
  }
  if (!action.has_function() || is_blocked) {
    const Action by_default{};
    send_again(*info);
    exchange_action(number, &by_default, nullptr);
    return;
  }
  if (action.has(SA_RESETHAND)) {
    programs_actions[number].handler = address_of(SIG_DFL);
  }
  Word mask = 0;
  std::memcpy(&mask, &context->uc_sigmask, sizeof mask);
  mask |= action.mask | (action.has(SA_NODEFER) ? 0 : bit_of(number));
  thread.as_if_blocked = before | (mask & kOurSignals);
  set_mask(is_dispatching ? mask & ~kOurSignals : mask);
  action.call(number, info, context);
  keep_blocked_only(before);
}

void on_our_signal(int number, siginfo_t* info, void* given) {
  auto* context = static_cast<ucontext_t*>(given);
  const int error = errno;
  const Hooks* attached = hooks;
  const bool is_call = number == SIGSYS && info->si_code == kSentByDispatch;
  if (is_call) {
    on_system_call(*info, *context);
  }
  const bool is_handled = is_call || (number != SIGSYS && attached != nullptr &&
                                      attached->on_signal(number, info, context));
  errno = error;
  if (!is_handled) {
    pass_on(number, info, context);
  }
  if (is_dispatching) {  // A plain return ends in rt_sigreturn, which would be dispatched too.
    synclab_resume(context);
  }
}

// The action, or a call such as sigsuspend, may have blocked ours.
void on_other_signal(int number, siginfo_t* info, void* context) {
  if (is_dispatching) {
    synclab_unblock_ours();
    on_call_interrupted(*static_cast<ucontext_t*>(context));
  }
  programs_actions[number].call(number, info, context);
}

// A system call never moves to the alternate stack, which the program may have freed.
long install_ours(int number) {
  const bool on_stack = number != SIGSYS && programs_actions[number].has(SA_ONSTACK);
  constexpr Word kFlags = Word{SA_SIGINFO} | Word{SA_NODEFER} | Word{SA_RESTART} | kHasRestorer;
  const Action ours{address_of(on_our_signal), kFlags | (on_stack ? Word{SA_ONSTACK} : 0), restorer,
                    ~kOurSignals};
  return exchange_action(number, &ours, nullptr);
}

long install(int number, Action action) {
  if (is_borrower()) {
    return is_ours(number) ? 0 : exchange_action(number, &action, nullptr);
  }
  if (number == SIGURG && action.has_function() && action.has(SA_ONSTACK)) {
    leave();  // Go does this, and its stacks have no room for a signal.
  }
  if (is_ours(number)) {
    programs_actions[number] = action;
    return install_ours(number);
  }
  if (action.has_function()) {
    programs_actions[number] = action;
    action.handler = address_of(on_other_signal);
  }
  return exchange_action(number, &action, nullptr);
}

}  // namespace

void take_signals() {
  struct sigaction unchanged{};
  sigaction(SIGSYS, nullptr, &unchanged);
  sigaction(SIGSYS, &unchanged, nullptr);  // The C library adds its restorer.
  Action action{};
  exchange_action(SIGSYS, nullptr, &action);
  restorer = action.restorer;
  for (int number = 1; number <= kLastSignal; ++number) {
    if (exchange_action(number, nullptr, &action) == 0 &&
        (is_ours(number) || action.has_function())) {
      install(number, action);
    }
  }
}

long change_action(const SystemCall& call) {
  const auto [number, given, old, size, unused, unused_too] = call.arguments;
  if (given != 0 && !is_readable(given, sizeof(Action))) {
    return -EFAULT;
  }
  const Action wanted = given != 0 ? *at<Action>(given) : Action{};
  if (const long error = synclab_kernel(SYS_rt_sigaction, number, 0, old, size)) {
    return error;
  }
  if (auto* shown = at<Action>(old)) {
    const Action& programs = programs_actions[static_cast<int>(number)];
    if (shown->handler == address_of(on_our_signal)) {
      *shown = programs;
    } else if (shown->handler == address_of(on_other_signal)) {
      shown->handler = programs.handler;
    }
  }
  return given != 0 ? install(static_cast<int>(number), wanted) : 0;
}

// A handler may unblock its signal, as siglongjmp does.
void before_new_mask(const SystemCall& call) {
  const auto how = static_cast<int>(call.arguments[0]);
  if (thread.as_if_blocked != 0 && how != SIG_BLOCK && is_readable(call.arguments[1], 8)) {
    const Word given = *at<Word>(call.arguments[1]);
    keep_blocked_only(how == SIG_SETMASK ? given : ~given);
  }
}

// Our signals need room on the alternate stack too, so a larger one stands in for a small one. It
// is never unmapped, since some coroutines go on running there.
void after_new_stack(const SystemCall& call, ucontext_t& context) {
  stack_t& programs = thread.programs_stack;
  stack_t& larger = thread.larger_stack;
  if (auto* shown = at<stack_t>(call.arguments[1]); shown && shown->ss_sp == larger.ss_sp) {
    *shown = {programs.ss_sp, shown->ss_flags, programs.ss_size};
  }
  stack_t& now = context.uc_stack;  // The return from this handler sets it.
  if (now.ss_size == 0 || now.ss_size >= kStackRoom || is_borrower()) {
    return;
  }
  if (now.ss_sp != programs.ss_sp) {
    void* memory = mmap(nullptr, 2 * kStackRoom, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
      return leave();
    }
    larger = {memory, 0, 2 * kStackRoom};
  }
  programs = now;
  now = {larger.ss_sp, now.ss_flags, larger.ss_size};
}

void before_clone(bool will_exec) {
  if (!is_borrower()) {
    thread.lender = will_exec ? synclab_kernel(SYS_getpid) : 0;
  }
}

// posix_spawn may have asked the kernel to reset every handler.
void keep_signals_in_child() {
  if (thread.lender != 0) {
    for (const int number : {SIGSYS, SIGSEGV, SIGTRAP}) {
      install_ours(number);
    }
  }
}

}  // namespace synclab::races
#endif
