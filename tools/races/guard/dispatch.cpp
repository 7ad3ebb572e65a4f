// What happens before a system call, and after it. Both run in the handler of SIGSYS, and steer the
// thread by the registers that it will return to.
#ifdef __x86_64__
#include <linux/audit.h>
#include <sched.h>
#include <sys/prctl.h>

#include <cerrno>

#include "stubs.hpp"

namespace synclab::races {
namespace {

// A frame's note is the address of the pages that are held, with these in its low bits.
constexpr Word kWasRepeated = 1, kWantsResult = 2, kNoteFlags = 3;
constexpr Word kClearsHandlers = Word{1} << 32U;  // CLONE_CLEAR_SIGHAND.
constexpr Word kCallBytes = 2;                    // Of the instruction.

class Registers {
 public:
  explicit Registers(ucontext_t& context)
      : all_(reinterpret_cast<Word*>(context.uc_mcontext.gregs)) {}
  Word& operator[](int which) const { return all_[which]; }

  [[nodiscard]] SystemCall call(long number) const {
    return {
        number,
        {all_[REG_RDI], all_[REG_RSI], all_[REG_RDX], all_[REG_R10], all_[REG_R8], all_[REG_R9]}};
  }

 private:
  Word* all_;
};

void release(Word note) {
  if (const Word pages = note & ~kNoteFlags) {
    const int error = errno;
    hooks.load()->release(at<void>(pages));
    errno = error;
  }
}

void leave_before_call(Registers registers) {
  leave();
  registers[REG_RIP] -= kCallBytes;
}

// A sandbox, a tracer or the program's own dispatch would meet signals and calls of ours.
bool takes_over_calls(const SystemCall& call) {
  const auto option = static_cast<int>(call.arguments[0]);
  return call.number == SYS_seccomp || call.number == SYS_ptrace ||
         (call.number == SYS_prctl && (option == PR_SET_SECCOMP || option == kSetDispatch));
}

void start_clone(Registers registers, const SystemCall& call) {
  const Word first = call.arguments[0];
  const Word flags = call.number == SYS_vfork   ? CLONE_VFORK
                     : call.number == SYS_clone ? static_cast<unsigned>(first)
                     : call.number == kClone3 && is_readable(first, 8) ? *at<Word>(first)
                                                                       : 0;
  const bool will_exec = (flags & (CLONE_VFORK | kClearsHandlers)) != 0;
  // A thread that the C library does not know of may have a stack too small for a signal.
  const bool is_foreign = (flags & (Word{CLONE_VM} | CLONE_SETTLS | CLONE_VFORK)) == CLONE_VM;
  for (std::size_t index = 0; index < kClonePlaces && !is_foreign; ++index) {
    Word place = 0;
    if (synclab_clone_places[index].compare_exchange_strong(place, registers[REG_RIP]) ||
        place == registers[REG_RIP]) {
      before_clone(will_exec);
      registers[REG_RIP] = address_of(synclab_clones) + index * kCloneStubBytes;
      return;
    }
  }
  leave_before_call(registers);
}

void start_call(Registers registers, const SystemCall& call) {
  Word note = 0;
  switch (call.number) {
    case SYS_rt_sigreturn: {
      auto* interrupted = at<ucontext_t>(registers[REG_RSP]);
      *reinterpret_cast<Word*>(&interrupted->uc_sigmask) &= ~kOurSignals;
      synclab_resume(interrupted);
    }
    case SYS_clone:
    case kClone3:
    case SYS_fork:
    case SYS_vfork:
      return start_clone(registers, call);
    case SYS_io_submit:  // The kernel uses their buffers after they have returned.
    case SYS_vmsplice:
    case kUringEnter:
    case kUringRegister:
      stop_watching();
      break;
    case kUringSetup:
    case SYS_sigaltstack:
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
      note = kWantsResult;
      break;
    default:
      break;
  }
  note |= address_of(hold_buffers(call));
  if (call.number == SYS_rt_sigaction) {
    registers[REG_RAX] = change_action(call);
    return release(note);
  }
  if (call.number == SYS_rt_sigprocmask) {
    before_new_mask(call);
  }
  registers[REG_R11] = note;
  registers[REG_RCX] = registers[REG_RIP];
  registers[REG_RSP] -= sizeof(Frame);
  registers[REG_RIP] = address_of(synclab_call);
}

// Returns whether the call should be made again.
bool prepare_repeat(const SystemCall& call, Frame& frame) {
  const bool copies = call.number == SYS_process_vm_readv || call.number == SYS_process_vm_writev;
  if (copies) {
    return ask_for_pages(call, frame.result);
  }
  if (frame.result != -EFAULT || !may_repeat(call.number)) {
    return false;
  }
  void* pages = hold_everything(at<void>(frame.note & ~kNoteFlags));
  frame.note |= address_of(pages);
  return pages != nullptr;
}

void end_call(ucontext_t& context) {
  const Registers registers(context);
  Frame& frame = *at<Frame>(registers[REG_RSP]);
  if ((frame.note & kWasRepeated) == 0 && prepare_repeat(registers.call(frame.number), frame)) {
    frame.note |= kWasRepeated;
    registers[REG_RAX] = frame.number;
    registers[REG_RIP] = address_of(synclab_call_made);
    return;
  }
  if (frame.number == kUringSetup && frame.result >= 0) {
    stop_watching();
  } else if (frame.number == SYS_sigaltstack && frame.result == 0) {
    after_new_stack(registers.call(frame.number), context);
  }
  release(frame.note);
}

}  // namespace

void on_system_call(const siginfo_t& info, ucontext_t& context) {
  const Registers registers(context);
  if (registers[REG_RIP] == address_of(synclab_call_ended)) {
    return end_call(context);
  }
  const SystemCall call = registers.call(info.si_syscall);
  if (info.si_arch != AUDIT_ARCH_X86_64 || takes_over_calls(call)) {
    return leave_before_call(registers);
  }
  start_call(registers, call);
}

// The program's handler may never return, so the call's pages are released. If the call has yet to
// be made, or is to be restarted, the handler sees the program's own instruction: pthread_cancel's
// goes by that.
void on_call_interrupted(ucontext_t& context) {
  const Registers registers(context);
  const Word place = registers[REG_RIP];
  if (place < address_of(synclab_call) || place >= address_of(synclab_call_ended)) {
    return;
  }
  Frame& frame = *at<Frame>(registers[REG_RSP]);
  if (place < address_of(synclab_call_made)) {
    frame.note = registers[REG_R11];
    frame.back = registers[REG_RCX];
  }
  release(frame.note);
  frame.note &= kNoteFlags;
  if (place <= address_of(synclab_call_made)) {
    registers[REG_RIP] = frame.back - kCallBytes;
    registers[REG_RSP] += sizeof(Frame);
  }
}

}  // namespace synclab::races
#endif
