#undef _FORTIFY_SOURCE  // It would refuse a jump to another stack.
#include "fibers.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <mutex>
#include <utility>

#include "../checker/problems.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr, cert-err52-cpp, modernize-avoid-setjmp-longjmp)
namespace gpuless {
namespace {

constexpr std::size_t kGuardBytes = 64 * 1024;

struct Stacks {
  SpinLock lock;
  std::vector<Range> idle;
  std::size_t made = 0;
};

}  // namespace

Range take_stack() {
  auto& stacks = the<Stacks>();
  std::unique_lock lock(stacks.lock);
  if (!stacks.idle.empty()) {
    const Range stack = stacks.idle.back();
    stacks.idle.pop_back();
    return stack;
  }
  // Tops that were all aligned alike would compete for the same few lines of the cache.
  const std::size_t stagger = stacks.made++ * 9 % 1024 * 64;
  lock.unlock();
  void* mapped = mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED || mprotect(mapped, kGuardBytes, PROT_NONE) != 0) {
    give_up("The system refused the memory for a block's stacks.");
  }
  return {address_of(mapped) + kGuardBytes, kStackBytes - stagger};
}

void give_back_stack(Range stack) {
  const std::scoped_lock lock(the<Stacks>().lock);
  the<Stacks>().idle.push_back(stack);
}

#ifdef __x86_64__

// Each barrier switches once for each thread. A longjmp would upset the CPU's prediction of
// returns.
extern "C" void gpuless_switch_stacks(void** kept, void* top);
asm(R"(
  .pushsection .text
  .p2align 4
  .type gpuless_switch_stacks, @function
gpuless_switch_stacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .size gpuless_switch_stacks, . - gpuless_switch_stacks
  .popsection
)");

// Six registers, the address to return to, and a null one that ends a backtrace.
void Context::prepare(Range stack, void (*work)()) {
  auto* words = reinterpret_cast<Address*>((stack.begin + stack.length) / 16 * 16) - 8;
  std::fill_n(words, 8, 0);
  words[6] = reinterpret_cast<Address>(work);
  top_ = words;
}

void Context::switch_to(Context& other) { gpuless_switch_stacks(&top_, other.top_); }

#else

void Context::prepare(Range stack, void (*work)()) {
  stack_ = stack;
  work_ = work;
}

// swapcontext would make a system call each time.
void Context::switch_to(Context& other) {
  if (_setjmp(resume_) != 0) {
    return;
  }
  if (other.work_ == nullptr) {
    _longjmp(other.resume_, 1);
  }
  ucontext_t start;
  getcontext(&start);
  start.uc_stack = {reinterpret_cast<void*>(other.stack_.begin), 0, other.stack_.length};
  start.uc_link = nullptr;
  makecontext(&start, std::exchange(other.work_, nullptr), 0);
  setcontext(&start);
}

#endif

}  // namespace gpuless
// NOLINTEND(performance-no-int-to-ptr, cert-err52-cpp, modernize-avoid-setjmp-longjmp)
