// The only code whose system calls reach the kernel directly. It is in assembly, in stubs.cpp.
#pragma once

#include "guard.hpp"

namespace synclab::races {

// What synclab_call keeps on the stack. It starts with the first three in r11, rax and rcx.
struct Frame {
  Word note;  // Unless it is 0, or on EFAULT, the stub ends in a SIGSYS at synclab_call_ended.
  long number;
  Word back;
  long result;
  std::array<Word, 4> saved;
  std::array<char, 128> red_zone;
};
static_assert(sizeof(Frame) == 192);

// A child has another stack, or overwrites its parent's. So each place that clones gets a stub.
constexpr std::size_t kClonePlaces = 16, kCloneStubBytes = 16;

}  // namespace synclab::races

#pragma GCC visibility push(hidden)
extern "C" {
// Returns minus the error, and leaves errno alone.
long synclab_kernel(long number, std::uint64_t a = 0, std::uint64_t b = 0, std::uint64_t c = 0,
                    std::uint64_t d = 0, std::uint64_t e = 0);
[[noreturn]] void synclab_resume(const ucontext_t* context);
void synclab_unblock_ours();
void synclab_in_child();  // The stub for a clone calls it.

// NOLINTBEGIN(bugprone-dynamic-static-initializers): they are labels.
extern const char synclab_stubs[], synclab_stubs_end[], synclab_clones[];
extern const char synclab_call[], synclab_call_made[], synclab_call_ended[];
extern std::atomic<std::uint64_t> synclab_clone_places[synclab::races::kClonePlaces];
// NOLINTEND(bugprone-dynamic-static-initializers)
}
#pragma GCC visibility pop
