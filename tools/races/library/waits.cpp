#include "waits.hpp"

#include <utility>

#include "host_accesses.hpp"
#include "sites.hpp"
#include "state.hpp"

namespace synclab::races {
namespace {

template <typename First, typename Second>
struct Two {
  First first;
  Second second;
};

thread_local std::uint32_t awaited_stream = 0;

void await_event(Call& call, CUevent event) {
  const Locked state;
  if (const auto found = state->streams.events.find(event); found != state->streams.events.end()) {
    call.awaited.join(found->second.clock);
    awaited_stream = found->second.stream;
  }
}

struct HostFunction {
  void (*function)();
  void* data;
  Queue::iterator item;
};
thread_local HostFunction* last_wrapped = nullptr;

// It may tell the host in any way that its stream has come so far, so the host is taken to know.
template <typename Run>
void run_host_function(void* wrapped, Run run) {
  const std::unique_ptr<HostFunction> own(static_cast<HostFunction*>(wrapped));
  {
    const Locked state;
    const Work& work = *own->item->work;
    if (state->learn(work.clock)) {
      state->findings.not_seen("host_function", work.site);
    }
  }
  running_host_function = &own->item;
  run(own->function, own->data);
  running_host_function = nullptr;
  const Locked state;
  state->pages.close_all();
  own->item->is_ready = true;
}

void CUDA_CB plain_host_function(void* wrapped) {
  run_host_function(
      wrapped, [](void (*function)(), void* data) { reinterpret_cast<CUhostFn>(function)(data); });
}

void CUDA_CB stream_callback(CUstream stream, CUresult status, void* wrapped) {
  run_host_function(wrapped, [&](void (*function)(), void* data) {
    reinterpret_cast<CUstreamCallback>(function)(stream, status, data);
  });
}

void add_value(const Call& call, Site site, Address address, bool is_wide, bool waits) {
  const Locked state;
  Work work = state->streams.next_in(*call.stream);
  work.kind = Kind::flag;
  work.name = waits ? "cuStreamWaitValue" : "cuStreamWriteValue";
  work.site = site;
  const Piece flag({address, address + (is_wide ? 8 : 4)}, waits ? Use::poll : Use::signal);
  const auto item = state->add(std::move(work), {flag});
  state->last_flag_wait = waits ? item->work : state->last_flag_wait;
}

}  // namespace

void after_event_record(Call& call) {
  const Site site = site_here();
  const Locked state;
  state->streams.catch_up(*call.stream);
  state->streams.events[call.as<CUevent>()] = {call.stream->clock, call.stream->number};
  state->findings.add_step({state->streams.next_serial(), call.name, site, call.stream->number});
}

void before_event_destroy(Call& call) { Locked()->streams.events.erase(call.as<CUevent>()); }

void after_stream_wait(Call& call) {
  awaited_stream = 0;
  await_event(call, call.as<Two<CUstream, CUevent>>().second);
  const Site site = site_here();
  const Locked state;
  state->streams.catch_up(*call.stream);
  call.stream->clock.join(call.awaited);
  state->findings.add_step(
      {state->streams.next_serial(), call.name, site, call.stream->number, awaited_stream});
}

// These two are taken for more than they are, which can hide a race but not make one up.
void after_context_record(Call& call) {
  const Locked state;
  state->streams.events[call.as<Two<void*, CUevent>>().second] = {state->streams.pending(-1)};
  state->findings.not_seen("order", 0, call.name);
}

void after_context_wait(Call& call) {
  await_event(call, call.as<Two<void*, CUevent>>().second);
  after_sync(call);
  Locked()->findings.not_seen("order", 0, call.name);
}

void before_stream_sync(Call& call) {
  call.awaited = Locked()->streams.pending(*call.stream);
  awaited_stream = call.stream->number;
}

void before_event_sync(Call& call) { await_event(call, call.as<CUevent>()); }

void before_elapsed_time(Call& call) {
  const auto& events = call.as<Two<float*, Two<CUevent, CUevent>>>().second;
  await_event(call, events.first);
  await_event(call, events.second);
}

void before_context_sync(Call& call) {
  CUdevice device = -1;
  SYNCLAB_DRIVER(cuCtxGetDevice_v2)
  (&device, call.is("cuCtxSynchronize_v2") ? call.as<CUcontext>() : nullptr);
  call.awaited = Locked()->streams.pending(device);
  awaited_stream = 0;
}

void after_sync(Call& call) {
  if (!includes(Locked()->streams.host(), call.awaited)) {
    const Site site = site_here();
    Locked()->learn(call.awaited, call.name, site, awaited_stream);
  }
}

void after_query(Call& call) {
  if (!query_is_ignored) {
    after_sync(call);
  }
}

// The driver takes the arguments from where the callback sees them, so it runs ours.
void before_host_function(Call& call) {
  struct Arguments {
    CUstream stream;
    void (*function)();
    void* data;
  };
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): as above.
  auto& arguments = const_cast<Arguments&>(call.as<Arguments>());
  last_wrapped = nullptr;
  if (arguments.function == nullptr) {
    return;
  }
  const Site site = site_here();
  const Locked state;
  Work work = state->streams.next_in(*call.stream);
  work.kind = Kind::host_function;
  work.name = "host function";
  work.site = site;
  last_wrapped =
      new HostFunction{arguments.function, arguments.data, state->add(std::move(work), {}, false)};
  arguments.data = last_wrapped;
  arguments.function = call.is("cuLaunchHostFunc")
                           ? reinterpret_cast<void (*)()>(&plain_host_function)
                           : reinterpret_cast<void (*)()>(&stream_callback);
}

void after_failed_host_function(Call& /*call*/) {
  if (const std::unique_ptr<HostFunction> own{std::exchange(last_wrapped, nullptr)}) {
    const Locked state;
    own->item->is_ready = true;
  }
}

void after_value_call(Call& call) {
  const bool is_wide = std::string_view(call.name).find("64") != std::string_view::npos;
  add_value(call, site_here(), call.as<Two<CUstream, CUdeviceptr>>().second, is_wide,
            call.is("cuStreamWait"));
}

void after_value_batch(Call& call) {
  const auto& batch = call.as<Two<CUstream, Two<unsigned, CUstreamBatchMemOpParams*>>>().second;
  const Site site = site_here();
  for (unsigned index = 0; index < batch.first; ++index) {
    const auto kind = batch.second[index].operation;
    const bool is_wide =
        kind == CU_STREAM_MEM_OP_WAIT_VALUE_64 || kind == CU_STREAM_MEM_OP_WRITE_VALUE_64;
    const bool waits =
        kind == CU_STREAM_MEM_OP_WAIT_VALUE_32 || kind == CU_STREAM_MEM_OP_WAIT_VALUE_64;
    if (is_wide || waits || kind == CU_STREAM_MEM_OP_WRITE_VALUE_32) {
      add_value(call, site, batch.second[index].waitValue.address, is_wide, waits);
    }
  }
}

}  // namespace synclab::races
