// The profiler's recording, inside the program. `synclab profile` names this library in
// CUDA_INJECTION64_PATH, and the driver loads it in cuInit. It measures, and interprets nothing.
//
//   a driver call -> CUPTI's callback (here) -> calls -> sites ----> shared_counters -> Python
//   the GPU's work -> CUPTI's buffers, while a window is open -> records --^
//
// Counted throughout, on the program's own threads:
//   roles            which of the driver's calls are watched, and what each does
//   calls            times each call, and adds it to its thread's and its site's counts
//   sites            numbers each place in the program, from python_stack or native_stack
//   cells            asks a notebook for the text of its cells
//   steps            tells the repeating steps from the start-up
//   captures         which streams are being captured into a graph
// Traced in short windows, since tracing slows every launch:
//   windows          the library's one thread, which opens and closes them
//   launch_barrier   holds launches back while tracing is switched on or off
//   records          copies the GPU's kernels, copies and graphs out of CUPTI's buffers
//   nvtx             keeps the ranges that the program names
// Both end in shared_counters, a mapped file that python/synclab/profile/recording reads.
//
// The library is a guest. It needs no libstdc++, takes none of the program's signals, keeps errno,
// and uses a fixed amount of memory. Its waits for the program's threads have deadlines.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "../shared/python_stack.hpp"
#include "calls.hpp"
#include "captures.hpp"
#include "cupti.hpp"
#include "shared_counters.hpp"
#include "sites.hpp"
#include "steps.hpp"
#include "windows.hpp"

namespace synclab::profiler {
namespace {

using cupti::api;

std::array<Call, 2048> calls;  // By CUPTI's number for each.

bool has_capture_range;

// The program waits here until synclab has read the CPU, so that the range holds just its own.
void note_range_mark(Int mark) {
  Int before = mark - 1;
  if (!has_capture_range || process().range_marks != before) {
    return;
  }
  if (mark == 2) {
    end_windows();
  }
  process().range_marks.compare_exchange_strong(before, mark);
  const Int deadline = now() + 3 * kSecond;
  while (process().range_marks_seen < mark && process().stop == 0 && now() < deadline) {
    usleep(1000);
  }
  if (mark == 1) {
    note_novelty();
    open_window_now();
  }
}

void note_flags(std::string_view name, const void* arguments) {
  const std::size_t offset = name == "cuCtxSetFlags"            ? 0
                             : name == "cuCtxCreate_v4"         ? cupti::kContextFlagsV4
                             : name == "cuCtxCreate_v3"         ? cupti::kContextFlagsV3
                             : starts_with(name, "cuCtxCreate") ? cupti::kContextFlagsV2
                                                                : cupti::kPrimaryFlags;
  process().blocking_sync =
      (field<unsigned>(arguments, offset) & cupti::kBlockingSync) != 0 ? 1 : 0;
}

void note_stream(const cupti::CallbackData& data) {
  std::uint32_t id = 0;
  std::uint32_t default_id = 0;
  if ((field<unsigned>(data.arguments, cupti::kStreamFlags) & cupti::kNonBlockingStream) == 0 &&
      api.GetStreamIdEx(data.context, *field<void**>(data.arguments, 0), 0, &id) == 0 &&
      api.GetStreamIdEx(data.context, nullptr, 0, &default_id) == 0) {
    BlockingStream& row =
        shared_counters->streams[process().streams++ % shared_counters->streams.size()];
    row.stream = id;
    row.default_stream = default_id;
  }
}

void note_result(const Call& call, const cupti::CallbackData& data) {
  const bool succeeded = *data.result == 0;
  // A stream that is gone, or that could be waited for, is in no capture either.
  const bool is_outside_capture = call.role == Role::destroy_stream ||
                                  (call.role == Role::sync && starts_with(call.name, "cuStream"));
  if (call.role == Role::end_capture ? ends_capture(*data.result)
                                     : succeeded && is_outside_capture) {
    note_capture_over(call.name, data);
  } else if (succeeded && call.role == Role::begin_capture) {
    note_capture_begun(call.name, data);
  } else if (call.role == Role::start_range) {
    note_range_mark(1);
  } else if (call.role == Role::stop_range) {
    note_range_mark(2);
  } else if (succeeded && call.role == Role::create_stream) {
    note_stream(data);
  } else if (succeeded && (call.role == Role::set_flags ||
                           (call.role == Role::set_up && starts_with(call.name, "cuCtxCreate")))) {
    note_flags(call.name, data.arguments);
  }
}

// A program with no code for this GPU fails inside the runtime, and its launches never reach the
// driver. So the runtime's launches are watched too, until one has got there.
std::array<bool, 1024> is_runtime_launch;

void switch_runtime_launches(unsigned on) {
  for (unsigned id = 0; id < is_runtime_launch.size(); ++id) {
    if (is_runtime_launch[id]) {
      api.EnableCallback(on, api.subscriber, cupti::kRuntimeDomain, id);
    }
  }
}

void note_runtime_call(unsigned id, const cupti::CallbackData& data) {
  if (data.site == cupti::kEnter) {
    return;
  }
  if (id == cupti::kProfilerStart || id == cupti::kProfilerStop) {
    note_range_mark(id == cupti::kProfilerStart ? 1 : 2);
  } else if (process().launches > 0) {
    switch_runtime_launches(0);
  } else if (*data.result != 0) {
    count_failure({"cuLaunchKernel", Role::launch, false}, *data.result, now());
  }
}

void on_callback(void* /*user*/, unsigned domain, unsigned id, const void* given) {
  if (shared_counters == nullptr) {
    return;
  }
  if (domain == cupti::kResourceDomain && id == cupti::kModuleLoaded) {
    note_module_load();
  } else if (domain == cupti::kRuntimeDomain) {
    const int error = errno;
    note_runtime_call(id, *static_cast<const cupti::CallbackData*>(given));
    errno = error;
  } else if (domain == cupti::kDriverDomain && id < calls.size()) {
    const int error = errno;
    const Call& call = calls[id];
    const auto& data = *static_cast<const cupti::CallbackData*>(given);
    if (is_timed(call.role)) {
      (data.site == cupti::kEnter ? enter : leave)(call, data);
    }
    if (data.site != cupti::kEnter) {
      note_result(call, data);
    }
    errno = error;
  }
}

void switch_callbacks(unsigned on) {
  for (unsigned id = 0; id < calls.size(); ++id) {
    if (calls[id].role != Role::none) {
      api.EnableCallback(on, api.subscriber, cupti::kDriverDomain, id);
    }
  }
  api.EnableCallback(on, api.subscriber, cupti::kResourceDomain, cupti::kModuleLoaded);
  switch_runtime_launches(on);
  if (has_capture_range) {
    api.EnableCallback(on, api.subscriber, cupti::kRuntimeDomain, cupti::kProfilerStart);
    api.EnableCallback(on, api.subscriber, cupti::kRuntimeDomain, cupti::kProfilerStop);
  }
}

bool is_under_exec() {
  const char* wait = std::getenv("SYNCLAB_WAIT");
  const auto is_its_library = [](dl_phdr_info* library, std::size_t, void*) {
    return std::strstr(library->dlpi_name, "libsynclab_exec.so") != nullptr ? 1 : 0;
  };
  return (wait == nullptr || std::string_view(wait) == "adaptive") &&
         dl_iterate_phdr(is_its_library, nullptr) != 0;
}

void start(const char* folder, Int from) {
  if (!open_counters(folder)) {
    return;
  }
  pthread_atfork(nullptr, nullptr, [] { shared_counters = nullptr; });
  process().python = find_python();
  publish_python();
  has_capture_range = std::getenv("SYNCLAB_PROFILE_RANGE") != nullptr;
  process().under_exec = is_under_exec() ? 1 : 0;
  process().cupti = cupti::subscribe(on_callback);
  if (process().cupti == cupti::kSuccess) {
    for (unsigned id = 1; id < calls.size(); ++id) {
      const char* name = nullptr;
      if (api.GetCallbackName(cupti::kDriverDomain, id, &name) == 0 && name != nullptr) {
        calls[id] = {name, role_of(name), has_size(name)};
      }
    }
    for (unsigned id = 1; id < is_runtime_launch.size(); ++id) {
      const char* name = nullptr;
      if (api.GetCallbackName(cupti::kRuntimeDomain, id, &name) == 0 && name != nullptr &&
          std::strstr(name, "cudaLaunchKernel") != nullptr) {
        is_runtime_launch[id] = true;
      }
    }
    switch_callbacks(1);
    start_windows(has_capture_range ? INT64_MAX : from, [] { switch_callbacks(0); });
  }
  publish_counters();
}

}  // namespace
}  // namespace synclab::profiler

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::atomic<bool> has_started;
  const char* folder = std::getenv("SYNCLAB_PROFILE");
  const char* from = std::getenv("SYNCLAB_PROFILE_FROM");
  if (folder != nullptr && !has_started.exchange(true)) {
    // The threads that start here inherit these. So they take none of the program's signals, and
    // their CPU counts as the profiler's.
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    prctl(PR_SET_NAME, "synclab");
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    synclab::profiler::start(folder, from != nullptr ? std::strtoll(from, nullptr, 10) : 0);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    prctl(PR_SET_NAME, name.data());
    dlerror();  // A CUPTI that was not there is no error of the program's.
  }
  return 1;
}
