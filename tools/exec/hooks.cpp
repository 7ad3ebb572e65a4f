#include "hooks.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "driver.hpp"
#include "loaded_library.hpp"
#include "sleeping.hpp"

namespace synclab::exec {
namespace {

using Count = unsigned long long;

// The loader's count of the libraries that it has ever loaded, when they were last all hooked.
std::atomic<Count> hooked_loads;
std::atomic<bool> has_hooked_driver;
std::atomic<bool> yield_is_hooked;
std::atomic<bool> behind_loader;

// What is looked up beforehand, since the loader may not be entered while it lists its libraries.
struct Scan {
  Count loads;
  Count skip;  // So many libraries at the start of the list are hooked already.
  bool is_stale;
  void* libc_dlsym;
  void* global_dlsym;
  void* libc_yield;
  void* global_yield;
  std::array<void*, kCallCount> global_calls;
};

Count count_loads() {
  Count loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* count) {
        *static_cast<Count*>(count) = library->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

Count count_libraries() {
  Count libraries = 0;
  dl_iterate_phdr(
      [](dl_phdr_info*, std::size_t, void* count) {
        ++*static_cast<Count*>(count);
        return 0;
      },
      &libraries);
  return libraries;
}

// An import that would go to another library's function of the same name is left alone.
void hook_call(const LoadedLibrary& library, const Import& import, const Scan& scan) {
  const Id id = call_named(import.name);
  void* real = id != Id::end ? address_of(id) : nullptr;
  if (real == nullptr) {
    return;
  }
  void* global = scan.global_calls[static_cast<std::size_t>(id)];
  // In a program that is not position-independent, the name may stand for its own call stub.
  const bool is_global = global != nullptr && !library.contains(global);
  const bool will_bind = is_global ? global == real : library.needs("libcuda.so");
  if (import.is_unbound ? will_bind : *import.slot == real) {
    library.write(import.slot, entry_point(id));
  }
}

void hook(const LoadedLibrary& library, const Scan& scan) {
  const bool is_front = library.contains(address_of(Id::cuInit));
  const bool is_driver = is_front || library.file_name_starts("libcuda.so");
  // A driver behind a loader may have any name. But so may a library of stubs with threads of its
  // own, so only the yields within a known call count there.
  const bool may_be_driver = is_driver || library.defines_function("cuInit");
  library.for_each_import([&](const Import& import) {
    void* bound = import.is_unbound ? nullptr : *import.slot;
    if (std::strcmp(import.name, "dlsym") == 0) {
      // Under RTLD_DEEPBIND it binds to the C library's, past every preloaded one.
      if (scan.global_dlsym == reinterpret_cast<void*>(dlsym) &&
          (import.is_unbound || bound == scan.libc_dlsym)) {
        library.write(import.slot, scan.global_dlsym);
      }
    } else if (!may_be_driver) {
      hook_call(library, import, scan);
    } else if (std::strcmp(import.name, "sched_yield") == 0 &&
               (import.is_unbound || bound == scan.libc_yield || bound == scan.global_yield)) {
      const auto replacement = is_driver ? driver_yield : driver_yield_if_in_call;
      if (library.write(import.slot, reinterpret_cast<void*>(replacement))) {
        yield_is_hooked = true;
      }
    }
  });
  if (may_be_driver && !is_front) {
    behind_loader = true;
  }
}

// The loader holds a lock throughout, so nothing is unloaded and no other thread patches.
int hook_listed(dl_phdr_info* library, std::size_t /*size*/, void* argument) {
  Scan& scan = *static_cast<Scan*>(argument);
  scan.is_stale = library->dlpi_adds != scan.loads;
  if (scan.skip > 0) {
    --scan.skip;
  } else if (!scan.is_stale) {
    hook(LoadedLibrary(*library), scan);
  }
  return scan.is_stale ? 1 : 0;
}

// A library is listed before it is relocated, and must not be patched until then. But each lookup
// here waits for a dlopen in another thread to finish, so all that `loads` counts are ready.
bool try_to_hook(Count loads) {
  const bool has_driver = find_driver();
  Scan scan{};
  scan.loads = loads;
  scan.libc_dlsym = look_up(RTLD_NEXT, "dlsym");
  scan.global_dlsym = look_up(RTLD_DEFAULT, "dlsym");
  scan.libc_yield = look_up(RTLD_NEXT, "sched_yield");
  scan.global_yield = look_up(RTLD_DEFAULT, "sched_yield");
  for (std::size_t index = 0; has_driver && index < kCallCount; ++index) {
    scan.global_calls[index] = look_up(RTLD_DEFAULT, name_of(static_cast<Id>(index)));
  }
  // Until the driver came, the imports of its functions could not be hooked.
  if (const Count added = loads - hooked_loads; has_driver == has_hooked_driver) {
    const Count listed = count_libraries();
    scan.skip = listed > added ? listed - added : 0;
  }
  dl_iterate_phdr(hook_listed, &scan);
  if (!scan.is_stale) {
    has_hooked_driver = has_driver;
    hooked_loads = loads;
  }
  return !scan.is_stale;
}

__attribute__((constructor)) void hook_at_start() { hook_new_libraries(); }

}  // namespace

void hook_new_libraries() {
  Count loads = count_loads();
  if (loads == hooked_loads) {
    return;
  }
  const int error = errno;
  while (!try_to_hook(loads)) {
    loads = count_loads();
  }
  dlerror();  // What was not found is no error of the program's.
  errno = error;
}

bool is_yield_hooked() { return yield_is_hooked; }
bool is_behind_loader() { return behind_loader; }

}  // namespace synclab::exec
