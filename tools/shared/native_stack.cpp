#include "native_stack.hpp"

#include <link.h>
#include <unwind.h>

#include <cstdlib>

#include "bits.hpp"

namespace synclab {
namespace {

struct Place {
  std::uintptr_t address;
  const char* module;
};

int locate(dl_phdr_info* module, std::size_t /*size*/, void* wanted) {
  auto& place = *static_cast<Place*>(wanted);
  for (int index = 0; index < module->dlpi_phnum; ++index) {
    const auto& part = module->dlpi_phdr[index];
    if (part.p_type == PT_LOAD && place.address - module->dlpi_addr - part.p_vaddr < part.p_memsz) {
      place = {place.address - module->dlpi_addr, module->dlpi_name};
      return 1;
    }
  }
  return 0;
}

}  // namespace

const char* module_at(std::uintptr_t address) {
  Place place{address, ""};
  dl_iterate_phdr(locate, &place);
  return place.module;
}

// Unwinding takes microseconds. A loop comes by with the same few stacks, and one that begins at
// the same place and has the same return addresses in the same slots is the same.
__attribute__((noinline)) const NativeStack& NativeStack::here() {
  thread_local std::array<NativeStack, 12> recent{};
  thread_local std::size_t oldest = 0;
  const void* top = __builtin_frame_address(0);
  for (const NativeStack& stack : recent) {
    if (stack.is_still_there(top)) {
      return stack;
    }
  }
  NativeStack& stack = recent[oldest++ % recent.size()];
  stack.unwind(top);
  return stack;
}

// From the inside out, so that each slot that is read belongs to a frame that is known to be there.
__attribute__((no_sanitize("thread"))) bool NativeStack::is_still_there(const void* top) const {
  for (std::size_t index = 0; top == top_ && index < size_; ++index) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives it as a number.
    if (*reinterpret_cast<const std::uintptr_t*>(slots_[index]) != addresses_[index]) {
      return false;
    }
  }
  return top == top_;
}

void NativeStack::unwind(const void* top) {
  size_ = 0;
  top_ = top;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* self) {
        auto& stack = *static_cast<NativeStack*>(self);
        // That is where x86-64 keeps it. Elsewhere, it is never found again, and is unwound anew.
        const std::uintptr_t slot = _Unwind_GetCFA(frame) - sizeof(void*);
        int is_interrupted = 0;  // Then the address is the instruction's own, and not the next.
        std::uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
        address += is_interrupted;
        if (slot > reinterpret_cast<std::uintptr_t>(stack.top_) && address != 0) {
          stack.slots_[stack.size_] = slot;
          stack.addresses_[stack.size_++] = address;
        }
        return stack.size_ < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      this);
  hash_ = 0;
  for (std::size_t index = 0; index < size_; ++index) {
    hash_ = mix(hash_, addresses_[index]);
  }
}

void NativeStack::describe(Text& text, std::int64_t (*number_of)(const char*)) const {
  text.print(R"("native":[)");
  const char* comma = "";
  for (std::size_t index = 0; index < size_; ++index) {
    Place place{addresses_[index] - 1, nullptr};  // Within the call.
    if (dl_iterate_phdr(locate, &place) != 0) {
      const char* given = *place.module == '\0' ? "/proc/self/exe" : place.module;
      char* path = realpath(given, nullptr);
      text.print("%s[%ld,%zu]", comma, number_of(path != nullptr ? path : given), place.address);
      std::free(path);
      comma = ",";
    }
  }
  text.print("]");
}

}  // namespace synclab
