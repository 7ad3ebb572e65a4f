// What the waiter and the notifier both need of the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

// The null stream means different things in files compiled with and without
// --default-stream per-thread, so each kind gets its own copy of the inline functions.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define SYNCLAB_STREAM_ABI per_thread_stream
#else
#define SYNCLAB_STREAM_ABI legacy_stream
#endif

namespace synclab::detail {
inline namespace SYNCLAB_STREAM_ABI {

// A query or a callback would invalidate a capture in progress, so both are refused beforehand.
inline cudaError_t refuse_capture(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
  return status == cudaSuccess && capture != cudaStreamCaptureStatusNone
             ? cudaErrorStreamCaptureUnsupported
             : status;
}

// The runtime cannot be asked whether an event was recorded in a capture.
inline cudaError_t refuse_capture(cudaEvent_t /*event*/) { return cudaSuccess; }

// While any thread captures in global mode, CUDA refuses a query and spoils that capture, unless
// the thread that asks is in relaxed mode.
template <typename Call>
cudaError_t relaxed(const Call& call) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  if (const cudaError_t failure = cudaThreadExchangeStreamCaptureMode(&mode)) {
    return failure;
  }
  const cudaError_t status = call();
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  return status;
}

inline cudaError_t query(cudaStream_t stream) {
  return relaxed([=] { return cudaStreamQuery(stream); });
}
inline cudaError_t query(cudaEvent_t event) {
  return relaxed([=] { return cudaEventQuery(event); });
}

// The driver's code for "done" runs once in a wait, and takes microseconds longer from cold caches.
// The thread's own default stream is nearly always idle, so asking about it runs that code early.
inline void warm_up() {
  if (refuse_capture(cudaStreamPerThread) == cudaSuccess) {
    static_cast<void>(query(cudaStreamPerThread));
  }
}

}  // namespace SYNCLAB_STREAM_ABI
}  // namespace synclab::detail
