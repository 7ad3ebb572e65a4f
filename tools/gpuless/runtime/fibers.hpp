// A fiber is a stack on which a host thread runs for a while, until it switches to another.
#pragma once

#include <csetjmp>

#include "../checker/basics.hpp"

namespace gpuless {

// A GPU allows a thread 512 KiB. Only the pages that are used take memory.
inline constexpr std::size_t kStackBytes = 1024 * 1024;

// Stacks are kept for the next taker. Each has a page below it that cannot be used.
Range take_stack();
void give_back_stack(Range stack);

class Context {
 public:
  // The first switch to it calls `work` on the stack. That never returns.
  void prepare(Range stack, void (*work)());

  // Keeps the caller's state here, and returns when another switches back to it.
  void switch_to(Context& other);

 private:
#ifdef __x86_64__
  void* top_ = nullptr;
#else
  std::jmp_buf resume_;
  Range stack_;
  void (*work_)() = nullptr;
#endif
};

}  // namespace gpuless
