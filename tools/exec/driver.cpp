// No lock is taken here, because the loader may hold its own. Threads that race store equal values.
#include "driver.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstring>

namespace synclab::exec {
namespace {

constexpr auto kCount = static_cast<std::size_t>(Id::end);
constexpr std::array<const char*, kCount> kNames{
#define SYNCLAB_NAME(name, count, handler) #name,
    SYNCLAB_CALLS(SYNCLAB_NAME) "cuDeviceGetCount", "cuCtxGetCurrent", "cuCtxGetDevice"};

std::array<std::atomic<void*>, kCount> addresses;
std::atomic<bool> found;

}  // namespace

bool has_found_driver() { return found.load(std::memory_order_acquire); }

// By its soname, this is the driver that the program loaded, from whichever path. The handle is
// kept, so the addresses stay valid.
bool find_driver() {
  if (has_found_driver()) {
    return true;
  }
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) {
    return false;
  }
  for (std::size_t index = 0; index < kCount; ++index) {
    addresses[index] = look_up(driver, kNames[index]);
  }
  found = true;
  return true;
}

void* address_of(Id id) {
  return addresses[static_cast<std::size_t>(id)].load(std::memory_order_relaxed);
}

const char* name_of(Id id) { return kNames[static_cast<std::size_t>(id)]; }

Id call_named(const char* name) {
  for (std::size_t index = 0; may_be_the_drivers(name) && index < kCallCount; ++index) {
    if (std::strcmp(name, kNames[index]) == 0) {
      return static_cast<Id>(index);
    }
  }
  return Id::end;
}

void* swapped(void* address) {
  for (std::size_t index = 0; address != nullptr && index < kCallCount; ++index) {
    if (address == address_of(static_cast<Id>(index))) {
      return entry_point(static_cast<Id>(index));
    }
  }
  return address;
}

}  // namespace synclab::exec
