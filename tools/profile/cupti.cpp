#include "cupti.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace synclab::profiler::cupti {
namespace {

using Path = std::array<char, PATH_MAX>;

Result subscribe_to(const char* path, int how, Callback callback) {
  void* library = dlopen(path, how);
  if (library == nullptr) {
    return kNotFound;
  }
  bool is_whole = true;
  const auto find = [&](auto& function, const char* name) {
    void* address = dlsym(library, name);
    is_whole = is_whole && address != nullptr;
    function = reinterpret_cast<decltype(+function)>(address);
  };
#define SYNCLAB_FIND(name) find(api.name, "cupti" #name)
  SYNCLAB_FIND(Subscribe);
  SYNCLAB_FIND(EnableCallback);
  SYNCLAB_FIND(GetCallbackName);
  SYNCLAB_FIND(GetVersion);
  SYNCLAB_FIND(GetTimestamp);
  SYNCLAB_FIND(GetStreamIdEx);
  SYNCLAB_FIND(ActivityRegisterCallbacks);
  SYNCLAB_FIND(ActivityEnable);
  SYNCLAB_FIND(ActivityDisable);
  SYNCLAB_FIND(ActivityFlushAll);
  SYNCLAB_FIND(ActivityGetNextRecord);
  return is_whole ? api.Subscribe(&api.subscriber, callback, nullptr) : kNotFound;
}

// The folder of the Python packages from which the program has loaded a library. Empty if none.
Path packages_in_use() {
  Path folder{};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* out) {
        const char* found = std::strstr(library->dlpi_name, "-packages/");
        if (found != nullptr) {
          std::snprintf(static_cast<char*>(out), PATH_MAX, "%.*s-packages",
                        static_cast<int>(found - library->dlpi_name), library->dlpi_name);
        }
        return found != nullptr ? 1 : 0;
      },
      folder.data());
  return folder;
}

}  // namespace

// A process holds one CUPTI of each name, and a framework fails to load beside one that is older
// than its own. So the program's own comes first, whether it is loaded yet or not.
Result subscribe(Callback callback) {
  Result result = kNotFound;
  const auto attempt = [&](const char* path, int how = RTLD_LAZY) {
    if (result != kSuccess && result != kHasSubscriber) {
      const Result answer = subscribe_to(path, how, callback);
      result = answer == kNotFound ? result : answer;
    }
  };
  const auto names = {"libcupti.so.13", "libcupti.so.12"};
  for (const char* name : names) {
    attempt(name, RTLD_LAZY | RTLD_NOLOAD);  // NOLINT(bugprone-signed-bitwise)
  }
  Path path{};
  if (const Path packages = packages_in_use(); packages[0] != '\0') {
    for (const char* file : {"cu13/lib/libcupti.so.13", "cuda_cupti/lib/libcupti.so.12"}) {
      std::snprintf(path.data(), path.size(), "%.4000s/nvidia/%s", packages.data(), file);
      attempt(path.data());
    }
  }
  for (const char* name : names) {
    attempt(name);
  }
  for (const char* rest = std::getenv("SYNCLAB_CUPTI"); rest != nullptr && *rest != '\0';) {
    const char* end = strchrnul(rest, '\n');
    std::snprintf(path.data(), path.size(), "%.*s", static_cast<int>(end - rest), rest);
    attempt(path.data());
    rest = *end == '\0' ? end : end + 1;
  }
  return result;
}

}  // namespace synclab::profiler::cupti
