// The library of `synclab races`, inside the program. The command names it in
// CUDA_INJECTION64_PATH, and the driver loads it in cuInit.
//
//   a driver call -> calls -> kernels, copies, graphs, memory: work, placed by streams --+
//                          -> waits: what streams and the host have waited for           |
//   a kernel's access -> ../device/patch.cu -> collect.cu -> the ring -> contexts -------+->
//   checker the host's access -> a fault on one of pages -> ../guard -> host_accesses -----------+
//
//   checker -> judge, with shadow -> findings -> a file that python/synclab/races reads
//
// Work is judged by the order that CUDA promises (../../shared/order.hpp), and not by the order in
// which it ran. Nothing waits for a kernel, so one that waits for the host or for another still
// ends. Each table has a limit, and what is dropped for it is listed as not seen.
#include <pthread.h>

#include <cerrno>
#include <cstdlib>

#include "../../shared/python_stack.hpp"
#include "calls.hpp"
#include "checker.hpp"
#include "contexts.hpp"
#include "copies.hpp"
#include "graphs.hpp"
#include "host_accesses.hpp"
#include "kernels.hpp"
#include "memory.hpp"
#include "sites.hpp"
#include "waits.hpp"

namespace synclab::races {
namespace {

template <typename Data>
const Data& as(const void* data) {
  return *static_cast<const Data*>(data);
}

void on_context_ends(CUcontext context) {
  drain();
  forget_context(context);
  const Locked state;
  state->pages.close_all();
  state->learn(state->streams.pending(-1));
}

void on_resource(Sanitizer_CallbackId id, const void* data) {
  switch (id) {
    case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
      return patch_module(as<Sanitizer_ResourceModuleData>(data));
    case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      return forget_module(as<Sanitizer_ResourceModuleData>(data).module);
    case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      return on_context_ends(as<Sanitizer_ResourceContextData>(data).context);
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
      return on_allocated(as<Sanitizer_ResourceMemoryData>(data),
                          id == SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC);
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE:
      return on_freed(as<Sanitizer_ResourceMemoryData>(data),
                      id == SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE);
    default:
      return;
  }
}

void on_graph(Sanitizer_CallbackId id, const void* data) {
  if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED) {
    on_instantiated(as<Sanitizer_GraphExecData>(data));
  } else if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_DESTROYING) {
    on_executable_destroyed(as<Sanitizer_GraphExecData>(data));
  } else if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN) {
    on_node(as<Sanitizer_GraphNodeLaunchData>(data));
  }
}

void dispatch(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) {
  if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
    on_driver_call(id, as<Sanitizer_CallbackData>(data));
  } else if (domain == SANITIZER_CB_DOMAIN_RUNTIME_API) {  // Only its two queries.
    query_is_ignored =
        as<Sanitizer_CallbackData>(data).callbackSite == SANITIZER_API_ENTER && answer_is_ignored();
  } else if (domain == SANITIZER_CB_DOMAIN_RESOURCE) {
    on_resource(id, data);
  } else if (domain == SANITIZER_CB_DOMAIN_GRAPHS) {
    on_graph(id, data);
  } else if (domain == SANITIZER_CB_DOMAIN_LAUNCH) {
    on_launch(as<Sanitizer_LaunchData>(data));
  } else if (domain == SANITIZER_CB_DOMAIN_MEMSET) {
    on_memset(as<Sanitizer_MemsetData>(data));
  } else if (domain == SANITIZER_CB_DOMAIN_EVENTS) {
    on_node_event(as<Sanitizer_EventData>(data).event);
  } else if (domain == SANITIZER_CB_DOMAIN_MEMCPY &&
             !on_node_copy(as<Sanitizer_MemcpyData>(data))) {
    on_copy(as<Sanitizer_MemcpyData>(data));
  }
}

void on_callback(void* /*user*/, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                 const void* data) {
  if (is_active && in_library == 0) {
    const int error = errno;
    const InLibrary own;
    dispatch(domain, id, data);
    errno = error;
  }
}

bool subscribe() {
  Sanitizer_SubscriberHandle subscriber = nullptr;
  bool works = sanitizerSubscribe(&subscriber, on_callback, nullptr) == SANITIZER_SUCCESS;
  for (const auto domain : {SANITIZER_CB_DOMAIN_DRIVER_API, SANITIZER_CB_DOMAIN_RESOURCE,
                            SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CB_DOMAIN_MEMSET}) {
    works = works && sanitizerEnableDomain(1, subscriber, domain) == SANITIZER_SUCCESS;
  }
  const std::initializer_list<std::pair<Sanitizer_CallbackDomain, Sanitizer_CallbackId>> single{
      {SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN},
      {SANITIZER_CB_DOMAIN_MEMCPY, SANITIZER_CBID_MEMCPY_STARTING},
      {SANITIZER_CB_DOMAIN_EVENTS, SANITIZER_CBID_EVENTS_RECORD},
      {SANITIZER_CB_DOMAIN_EVENTS, SANITIZER_CBID_EVENTS_STREAM_WAIT},
      {SANITIZER_CB_DOMAIN_RUNTIME_API, SANITIZER_CBID_RUNTIME_API_cudaStreamQuery},
      {SANITIZER_CB_DOMAIN_RUNTIME_API, SANITIZER_CBID_RUNTIME_API_cudaStreamQuery_ptsz},
      {SANITIZER_CB_DOMAIN_RUNTIME_API, SANITIZER_CBID_RUNTIME_API_cudaEventQuery}};
  for (const auto& [domain, id] : single) {
    works = works && sanitizerEnableCallback(1, subscriber, domain, id) == SANITIZER_SUCCESS;
  }
  return works;
}

thread_local Locked* across_fork = nullptr;

void before_fork() { across_fork = Locked::by_this_thread() ? nullptr : new Locked; }

// A child cannot use CUDA, and has no checker. So it gets its pages back.
void after_fork(bool in_child) {
  const std::unique_ptr<Locked> state(across_fork);
  if (in_child && is_active.exchange(false) && state) {
    (*state)->pages.drop(Pages::kAll);
  }
}

void start(const char* folder) {
  const InLibrary own;
  const bool can_watch_host = attach_to_guard(finish);
  const bool works = subscribe();
  {
    const Locked state;
    state->can_watch_host = can_watch_host;
    if (!works) {
      state->findings.not_seen("not_started");
    }
  }
  find_python();
  start_checker(folder);
  std::atexit(finish);
  pthread_atfork(before_fork, [] { after_fork(false); }, [] { after_fork(true); });
  is_active = works;
  dlerror();  // What was not there is no error of the program's.
}

}  // namespace
}  // namespace synclab::races

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::atomic<bool> has_started;
  if (const char* folder = std::getenv("SYNCLAB_RACES"); folder && !has_started.exchange(true)) {
    synclab::races::start(folder);
  }
  return 1;
}
