// When the dispatch starts and ends, and the few functions of the C library that are wrapped.
#ifdef __x86_64__
#include <dlfcn.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "stubs.hpp"

namespace synclab::races {
namespace {

std::atomic<bool> has_started;
std::atomic<bool> may_watch = true;

bool dispatch_this_thread() {
  return synclab_kernel(SYS_prctl, kSetDispatch, 1, address_of(synclab_stubs),
                        address_of(synclab_stubs_end) - address_of(synclab_stubs),
                        address_of(&is_dispatching)) == 0;
}

// The folder has a link for each thread, and two more.
bool is_only_thread() {
  struct stat folder{};
  return stat("/proc/self/task", &folder) == 0 && folder.st_nlink == 3;
}

void start() {
  const int error = errno;
  if (!has_started && is_only_thread() && dispatch_this_thread()) {
    has_started = true;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    take_signals();
    synclab_unblock_ours();
    is_dispatching = may_watch.load();
    stack_t for_signals;
    sigaltstack(nullptr, &for_signals);  // The dispatch then enlarges it.
    sigprocmask(SIG_SETMASK, &before, nullptr);
  }
  errno = error;
}

bool protect(Word begin, Word bytes, int protection) {
  return synclab_kernel(SYS_mprotect, begin, bytes, protection) == 0;
}

using Function = long (*)(Word, Word, Word, Word, Word, Word);

}  // namespace

void stop_watching() {
  const Hooks* attached = may_watch.exchange(false) ? hooks.load() : nullptr;
  if (attached != nullptr) {
    attached->stop_watching();
  }
}

void leave() {
  stop_watching();
  is_dispatching = false;
}

extern "C" void synclab_in_child() {
  if (is_dispatching) {
    keep_signals_in_child();
    dispatch_this_thread();
  }
}

#pragma GCC visibility push(default)

// The name is given to the assembler, so that it need not match a header's declaration.
#define SYNCLAB_STARTS(name)                                              \
  long guarded_##name(Word, Word, Word, Word, Word, Word) __asm__(#name); \
  long guarded_##name(Word a, Word b, Word c, Word d, Word e, Word f) {   \
    static std::atomic<void*> next;                                       \
    next = next != nullptr ? next.load() : dlsym(RTLD_NEXT, #name);       \
    start();                                                              \
    return reinterpret_cast<Function>(next.load())(a, b, c, d, e, f);     \
  }
SYNCLAB_STARTS(pthread_create)
SYNCLAB_STARTS(thrd_create)
SYNCLAB_STARTS(process_vm_readv)
SYNCLAB_STARTS(process_vm_writev)

// Python's workers leave this way, with no atexit.
void guarded_exit(int) __asm__("_exit");
void guarded_exit(int status) {
  if (const Hooks* attached = hooks) {
    attached->finish();
  }
  std::_Exit(status);
}

// ThreadSanitizer cannot see the library's atomics, and would report races in it.
const char* suppressions() __asm__("__tsan_default_suppressions");
const char* suppressions() { return "called_from_lib:libsynclab_races.so\n"; }

extern "C" Protect synclab_guard_attach(const Hooks* given) {
  start();
  hooks = given;
  return is_dispatching && may_watch ? protect : nullptr;
}

#pragma GCC visibility pop

}  // namespace synclab::races
#endif
