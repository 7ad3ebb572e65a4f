// No lock is taken here, because the loader may hold its own. Threads that race store equal values.
#include "driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>

namespace synclab::exec {
namespace {

constexpr auto kCount = static_cast<std::size_t>(Id::end);
constexpr std::array<const char*, kCount> kNames{
#define SYNCLAB_NAME(name, count, handler) #name,
    SYNCLAB_CALLS(SYNCLAB_NAME) "cuDeviceGetCount", "cuCtxGetCurrent", "cuCtxGetDevice"};

std::array<std::atomic<void*>, kCount> addresses;
std::atomic<Word> code_begin;
std::atomic<Word> code_end;
std::atomic<bool> found;

int note_code(dl_phdr_info* object, std::size_t /*size*/, void* function) {
  for (int index = 0; index < object->dlpi_phnum; ++index) {
    const Word begin = object->dlpi_addr + object->dlpi_phdr[index].p_vaddr;
    const Word size = object->dlpi_phdr[index].p_memsz;
    if (object->dlpi_phdr[index].p_type == PT_LOAD &&
        reinterpret_cast<Word>(function) - begin < size) {
      code_begin = begin;
      code_end = begin + size;
      return 1;
    }
  }
  return 0;
}

// By its soname, this is the driver that the program loaded, from whichever path. The handle is
// kept, so the addresses stay valid.
bool bind(int flags) {
  if (void* driver = has_found_driver() ? nullptr : dlopen("libcuda.so.1", RTLD_LAZY | flags)) {
    for (std::size_t index = 0; index < kCount; ++index) {
      addresses[index] = look_up(driver, kNames[index]);
    }
    dl_iterate_phdr(note_code, addresses[static_cast<std::size_t>(Id::cuInit)]);
    found = true;
    dlerror();  // An older driver lacks some of those, which is no error of the program's.
  }
  return has_found_driver();
}

}  // namespace

bool has_found_driver() { return found.load(std::memory_order_acquire); }

bool find_driver() { return bind(RTLD_NOLOAD); }

bool is_in_driver(const void* code) {
  const auto address = reinterpret_cast<Word>(code);
  return address >= code_begin && address < code_end;
}

void* address_of(Id id) {
  return bind(0) ? addresses[static_cast<std::size_t>(id)].load(std::memory_order_relaxed)
                 : nullptr;
}

}  // namespace synclab::exec
