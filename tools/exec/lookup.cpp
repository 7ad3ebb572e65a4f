// The CUDA runtime and most libraries open the driver themselves, and ask dlsym for its functions.
#include <dlfcn.h>

#include <atomic>

#include "driver.hpp"
#include "hooks.hpp"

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

}  // namespace

void* look_up(void* handle, const char* name) { return next_dlsym()(handle, name); }

}  // namespace synclab::exec

SYNCLAB_EXPORT void* dlsym(void* handle, const char* name) noexcept {
  using namespace synclab::exec;
  // Allocators and sanitizers use the two special handles before the loader may be entered again.
  if (handle != RTLD_NEXT && (handle != RTLD_DEFAULT || may_be_the_drivers(name))) {
    hook_new_libraries();
    if (may_be_the_drivers(name)) {
      void* found = look_up(handle, name);
      if (void* own = swapped(found); own != found) {
        return own;
      }
    }
  }
  // This has to be a jump, since RTLD_NEXT and RTLD_DEFAULT depend on who calls. So this file is
  // always optimized and never instrumented.
  return next_dlsym()(handle, name);
}

// AddressSanitizer stops a program in which another library is loaded first, unless told not to.
// The launcher tells it through ASAN_OPTIONS. This is for a script that replaces that variable.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
SYNCLAB_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
