// The CUDA runtime and most libraries open the driver themselves, and ask dlsym for its functions.
#include <dlfcn.h>

#include <atomic>

#include "driver.hpp"

namespace synclab::exec {
namespace {

#if defined(__x86_64__)
constexpr const char* kFirstVersion = "GLIBC_2.2.5";
#else
constexpr const char* kFirstVersion = "GLIBC_2.17";  // 64-bit Arm and POWER.
#endif

using Dlsym = void* (*)(void*, const char*);
std::atomic<Dlsym> real_dlsym;

Dlsym next_dlsym() {
  if (real_dlsym.load(std::memory_order_relaxed) == nullptr) {
    real_dlsym = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", kFirstVersion));
  }
  return real_dlsym.load(std::memory_order_relaxed);
}

// The driver's names are like cuInit, and unlike cudaMalloc or cublasCreate.
bool may_be_the_drivers(const char* name) {
  return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}

}  // namespace

void* look_up(void* handle, const char* name) { return next_dlsym()(handle, name); }

}  // namespace synclab::exec

SYNCLAB_EXPORT void* dlsym(void* handle, const char* name) noexcept {
  using namespace synclab::exec;
  if (may_be_the_drivers(name) && handle != RTLD_NEXT) {
    const bool is_loaded = find_driver();
    void* found = look_up(handle, name);
    if (has_nothing_behind(found)) {
      void* volatile next = look_up(RTLD_NEXT, name);  // Not a jump: the next after this library.
      return next;
    }
    if (is_loaded && handle != RTLD_DEFAULT) {
      return swapped(found);
    }
  }
  // This has to be a jump, since RTLD_NEXT and RTLD_DEFAULT depend on who calls. So this file is
  // always optimized and never instrumented.
  return next_dlsym()(handle, name);
}

// AddressSanitizer stops a program in which another library is loaded first, unless told not to.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
SYNCLAB_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
