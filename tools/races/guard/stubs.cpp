#ifdef __x86_64__
#include "stubs.hpp"

#include <cerrno>

std::atomic<std::uint64_t> synclab_clone_places[synclab::races::kClonePlaces];

static_assert(SYS_rt_sigprocmask == 14 && SYS_rt_sigreturn == 15 && SYS_getpid == 39);
static_assert(SIG_UNBLOCK == 1 && EFAULT == 14 && synclab::races::kOurSignals == 0x40000410);

// As `syscall` does, the stubs keep the flags and every register but rax, rcx and r11.
__asm__(R"(
.macro label name
  .globl synclab_\name
  .hidden synclab_\name
synclab_\name:
.endm

.macro unblock_ours
  mov $14, %eax
  mov $1, %edi
  lea .Lours(%rip), %rsi
  mov $0, %edx
  mov $8, %r10d
  syscall
.endm

.macro unless_equal offset, value, target
  mov \offset(%rsp), %rcx
  lea -(\value)(%rcx), %rcx
  jrcxz .Lequal\@
  jmp \target
.Lequal\@:
.endm

.pushsection .rodata
.Lours: .quad 0x40000410
.popsection

.pushsection .text
label stubs
  .cfi_startproc
label kernel
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  syscall
  ret

label unblock_ours
  unblock_ours
  ret

label resume
  mov %rdi, %rsp
  .cfi_undefined %rip
  mov $15, %eax
  syscall

label clones
  .set .Lplace, 0
  .rept 16
  syscall
  mov synclab_clone_places + .Lplace(%rip), %r11
  jmp .Lcloned
  .set .Lplace, .Lplace + 8
  .org synclab_clones + 2 * .Lplace, 0xcc
  .endr
.Lcloned:
  mov %rax, %rcx
  jrcxz 1f
  jmp *%r11
1:lea -128(%rsp), %rsp
  pushf
  .irp name, rax, rdi, rsi, rdx, r8, r9, r10, r11, rbp
  push %\name
  .endr
  mov %rsp, %rbp
  and $-16, %rsp
  call synclab_in_child
  mov %rbp, %rsp
  .irp name, rbp, r11, r10, r9, r8, rdx, rsi, rdi, rax
  pop %\name
  .endr
  popf
  lea 128(%rsp), %rsp
  jmp *%r11
  .cfi_endproc

label call
  .cfi_startproc
  .cfi_def_cfa_offset 192
  .cfi_register %rip, %rcx
  mov %r11, (%rsp)
  mov %rax, 8(%rsp)
  mov %rcx, 16(%rsp)
  .cfi_offset %rip, -176
label call_made
  syscall
  mov %rax, 24(%rsp)
  unless_equal 8, 14, 1f  # Only rt_sigprocmask can have blocked our signals.
  mov %rdi, 32(%rsp)
  mov %rsi, 40(%rsp)
  mov %rdx, 48(%rsp)
  mov %r10, 56(%rsp)
  unblock_ours
  mov 32(%rsp), %rdi
  mov 40(%rsp), %rsi
  mov 48(%rsp), %rdx
  mov 56(%rsp), %r10
1:unless_equal 0, 0, 2f
  unless_equal 24, -14, 3f
label stubs_end
2:mov $39, %eax  # This is past the end, to raise SIGSYS. If the dispatch is over, it does no harm.
  syscall
label call_ended
3:mov 24(%rsp), %rax
  mov 16(%rsp), %rcx
  lea 192(%rsp), %rsp
  .cfi_def_cfa_offset 0
  .cfi_register %rip, %rcx
  jmp *%rcx
  .cfi_endproc
.popsection
)");
#endif
