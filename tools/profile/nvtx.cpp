// Keeps the NVTX ranges that begin in a window, for the timeline. Each copy of NVTX in the program
// loads this library through NVTX_INJECTION64_PATH, perhaps before the driver does.
//
// No domain is made, since libraries such as XLA take one as a sign to do costly annotating.
#include "nvtx.hpp"

#include <cstring>

#include "../shared/bits.hpp"
#include "shared_counters.hpp"
#include "sites.hpp"
#include "windows.hpp"

namespace synclab::profiler {
namespace {

struct OpenRange {
  Cell id, window, name, begin;
};
thread_local std::array<OpenRange, 16> pushed{};
thread_local std::size_t depth = 0;
std::array<OpenRange, 256> started;
Cell last_id, registered_bytes;
constexpr Int kMaxRegisteredBytes = 1U << 20U;

void begin(OpenRange& range, const char* name) {
  const bool is_wanted = open_window != 0 && shared_counters != nullptr && name != nullptr;
  range.window.store(is_wanted && has_names_to_spare() ? open_window.load() : 0,
                     std::memory_order_relaxed);
  if (range.window != 0) {
    range.name = number_of(name);
    range.begin = now();
  }
}

void end(const OpenRange& range) {
  if (range.window != 0 && shared_counters != nullptr) {
    thread_local const Int tid = thread_id();
    append(shared_counters->ranges, process().ranges, [&](TracedRange& row) {
      row.window = range.window.load();
      row.tid = tid;
      row.name = range.name.load();
      row.begin = range.begin.load();
      row.end = now();
    });
  }
}

const char* name_in(const void* attributes) {
  const int type = attributes != nullptr ? field<int>(attributes, nvtx::kMessageType) : 0;
  const bool is_text = type == nvtx::kAscii || type == nvtx::kRegistered;
  return is_text ? field<const char*>(attributes, nvtx::kMessage) : nullptr;
}

int push(const char* name) {
  if (depth < pushed.size()) {
    begin(pushed[depth], name);
  }
  return static_cast<int>(depth++);
}

int pop() {
  if (depth == 0) {
    return -1;
  }
  if (--depth < pushed.size()) {
    end(pushed[depth]);
  }
  return static_cast<int>(depth);
}

Int start(const char* name) {
  const Int id = ++last_id;
  OpenRange& range = started[id % started.size()];
  range.id = id;
  begin(range, name);
  return id;
}

void stop(Int id) {
  if (const OpenRange& range = started[id % started.size()]; range.id == id) {
    end(range);
  }
}

// The handle is a copy of the text.
const char* register_name(void* /*domain*/, const char* name) {
  const Int bytes = name != nullptr ? static_cast<Int>(std::strlen(name)) + 32 : 0;
  return bytes > 0 && registered_bytes.fetch_add(bytes) < kMaxRegisteredBytes ? strdup(name)
                                                                              : nullptr;
}

template <typename Hook>
void install(const nvtx::Callbacks& callbacks, unsigned module, unsigned id, Hook* hook) {
  nvtx::Function** table = nullptr;
  unsigned size = 0;
  if (callbacks.table_of(module, &table, &size) != 0 && id < size && table[id] != nullptr) {
    *table[id] = reinterpret_cast<nvtx::Function>(hook);
  }
}

void install_all(const nvtx::Callbacks& in) {
  using namespace nvtx;  // NOLINT(google-build-using-namespace)
  install(in, kCore, kPushA, push);
  install(in, kCore, kPushW, +[](const void*) { return push(nullptr); });
  install(in, kCore, kPushEx, +[](const void* event) { return push(name_in(event)); });
  install(in, kCore, kPop, pop);
  install(in, kCore, kStartA, start);
  install(in, kCore, kStartEx, +[](const void* event) { return start(name_in(event)); });
  install(in, kCore, kEnd, stop);
  install(
      in, kDomains, kDomainPushEx, +[](void*, const void* event) { return push(name_in(event)); });
  install(in, kDomains, kDomainPop, +[](void*) { return pop(); });
  install(
      in, kDomains, kDomainStartEx,
      +[](void*, const void* event) { return start(name_in(event)); });
  install(in, kDomains, kDomainEnd, +[](void*, Int id) { stop(id); });
  install(in, kDomains, kDomainRegisterA, register_name);
}

}  // namespace
}  // namespace synclab::profiler

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    const void* (*table_of)(unsigned id)) {
  namespace nvtx = synclab::profiler::nvtx;
  const auto* callbacks = static_cast<const nvtx::Callbacks*>(table_of(nvtx::kCallbacks));
  if (callbacks != nullptr) {
    synclab::profiler::install_all(*callbacks);
  }
  return callbacks != nullptr ? 1 : 0;
}
