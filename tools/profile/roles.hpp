// The driver's calls that are watched, and what each does. The runtime and every library end in
// these, however they are linked.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace synclab::profiler {

enum class Role : std::uint8_t {
  none,
  // Each of these has its site looked up.
  sync,
  event_sync,
  query,
  copy,
  async_copy,
  free,
  allocate,
  load,
  set_up,
  // These are only timed, unless they are slow or a window is open.
  launch,
  graph,
  mark,
  // These are not timed.
  set_flags,
  create_stream,
  destroy_stream,
  begin_capture,
  end_capture,
  start_range,
  stop_range,
};
inline constexpr std::array kRoleNames{"none",       "sync",  "event_sync", "query", "copy",
                                       "async_copy", "free",  "allocate",   "load",  "set_up",
                                       "launch",     "graph", "mark"};

constexpr bool has_site(Role role) { return role >= Role::sync && role <= Role::set_up; }
constexpr bool is_timed(Role role) { return role >= Role::sync && role <= Role::mark; }
constexpr bool waits(Role role) { return role >= Role::sync && role <= Role::free; }
constexpr bool marks_a_step(Role role) {
  return waits(role) && role != Role::query && role != Role::free;
}
constexpr bool queues_work(Role role) {
  return role == Role::copy || role == Role::async_copy || role == Role::launch ||
         role == Role::graph;
}
constexpr bool may_queue_work(Role role) {
  return role == Role::copy || role == Role::async_copy || role >= Role::load;
}
constexpr bool locks_others_out(Role role) { return role >= Role::free && role <= Role::load; }

struct Rule {
  std::string_view start;
  Role role;
};

// The first that fits decides. What follows the start is a version or a kind of default stream.
inline constexpr std::array<Rule, 40> kRules{{
    {"cuStreamSynchronize", Role::sync},
    {"cuCtxSynchronize", Role::sync},
    {"cuEventSynchronize", Role::event_sync},
    {"cuStreamQuery", Role::query},
    {"cuEventQuery", Role::query},
    {"cuMemcpyDtoD", Role::launch},
    {"cuMemcpy", Role::copy},
    {"cuMemset", Role::launch},
    {"cuMemFreeAsync", Role::mark},
    {"cuMemAllocAsync", Role::mark},
    {"cuMemAllocFromPoolAsync", Role::mark},
    {"cuMemFree", Role::free},
    {"cuMemHostUnregister", Role::free},
    {"cuMemUnmap", Role::free},
    {"cuMemAlloc", Role::allocate},
    {"cuMemHostAlloc", Role::allocate},
    {"cuMemHostRegister", Role::allocate},
    {"cuModuleLoad", Role::load},
    {"cuModuleUnload", Role::load},
    {"cuLibraryLoad", Role::load},
    {"cuLibraryUnload", Role::load},
    {"cuLibraryGetModule", Role::mark},  // These four may load a module lazily.
    {"cuLibraryGetKernel", Role::mark},
    {"cuModuleGetFunction", Role::mark},
    {"cuKernelGetFunction", Role::mark},
    {"cuCtxCreate", Role::set_up},
    {"cuGraphInstantiate", Role::set_up},
    {"cuLaunchHostFunc", Role::mark},
    {"cuLaunch", Role::launch},
    {"cuGraphLaunch", Role::graph},
    {"cuEventRecord", Role::mark},
    {"cuStreamWaitEvent", Role::mark},
    {"cuDevicePrimaryCtxSetFlags", Role::set_flags},
    {"cuCtxSetFlags", Role::set_flags},
    {"cuStreamCreate", Role::create_stream},
    {"cuStreamDestroy", Role::destroy_stream},
    {"cuStreamBeginCapture", Role::begin_capture},
    {"cuStreamEndCapture", Role::end_capture},
    {"cuProfilerStart", Role::start_range},
    {"cuProfilerStop", Role::stop_range},
}};

constexpr bool starts_with(std::string_view name, std::string_view start) {
  return name.rfind(start, 0) == 0;
}

constexpr Role role_of(std::string_view name) {
  for (const Rule& rule : kRules) {
    if (starts_with(name, rule.start)) {
      const bool is_async = name.find("Async") != std::string_view::npos;
      return rule.role == Role::copy && is_async ? Role::async_copy : rule.role;
    }
  }
  return Role::none;
}

// Whether its third argument is a number of bytes.
constexpr bool has_size(std::string_view name) {
  return name == "cuMemcpy" || starts_with(name, "cuMemcpy_") ||
         starts_with(name, "cuMemcpyAsync") || starts_with(name, "cuMemcpyHtoD") ||
         starts_with(name, "cuMemcpyDtoH");
}

}  // namespace synclab::profiler
