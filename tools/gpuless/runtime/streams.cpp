// Streams, and the host functions that run in them.
#include <mutex>

#include "capture.hpp"
#include "kernel_output.hpp"
#include "waits.hpp"

using namespace gpuless;

namespace {

// The driver may run all streams' host functions on one thread, so an answer must not need more.
std::mutex g_host_functions;

Job host_job(bool after_a_fault, const std::function<void(cudaError_t)>& function) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the job owns the function.
  Job job = job_of_call([=](cudaError_t fault) {
    if (fault == cudaSuccess || after_a_fault) {
      const std::scoped_lock lock(g_host_functions);
      flush_kernel_output();
      const Watching user(g_instrumented ? &self() : nullptr);
      function(fault);
    }
    return fault;
  });
  job.task.role = Role::host_function;
  job.uses_host_memory = true;
  return job;
}

// What the host waits for, or asks about, in a stream.
Ops pending(Stream& stream) {
  forbid_capture(stream);
  const bool covers_others = wait_covers(kind_of(stream), synclab::StreamKind::blocking);
  const Ops ops = covers_others ? ahead_in(stream) : stream.last ? Ops{stream.last} : Ops{};
  forbid_unsafe_call();
  return ops;
}

}  // namespace

Node gpuless::host_node(const cudaHostNodeParams& host) {
  require(host.fn != nullptr);
  Node node{cudaGraphNodeTypeHost, host_job(false, [host](cudaError_t) { host.fn(host.userData); }),
            host};
  node.host_pointers = {host.userData};
  return node;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api([&] {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = &new_stream(flags);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

// There is one priority, and CUDA clamps any other to the range.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&] {
    require(&find_stream(stream) == stream, cudaErrorInvalidResourceHandle);  // No default stream.
    destroy(*stream);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&] {
    require(flags != nullptr);
    *flags = find_stream(stream).flags;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t /*stream*/, int* priority) {
  return answer(priority, 0);
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  if (attribute != cudaStreamAttributeSynchronizationPolicy) {
    unsupported("cudaStreamSetAttribute, except for the synchronization policy");
  }
  return api([&] {
    require(value != nullptr && value->syncPolicy >= cudaSyncPolicyAuto &&
            value->syncPolicy <= cudaSyncPolicyBlockingSync);
    find_stream(stream).policy = value->syncPolicy;
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue* value) {
  if (attribute != cudaStreamAttributeSynchronizationPolicy) {
    unsupported("cudaStreamGetAttribute, except for the synchronization policy");
  }
  return api([&] {
    require(value != nullptr);
    value->syncPolicy = find_stream(stream).policy.value_or(cudaSyncPolicyAuto);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&] { require_done(pending(find_stream(stream))); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&] {
    wait(pending(find_stream(stream)), "for the stream", Promise::documented,
         find_stream(stream).policy);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&] { submit(find_stream(stream), host_node({function, data})); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return api([&] {
    require(callback != nullptr && flags == 0);
    forbid_capture(find_stream(stream));
    enqueue(find_stream(stream),
            host_job(true, [=](cudaError_t fault) { callback(stream, fault, data); }));
  });
}
