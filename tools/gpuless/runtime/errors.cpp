// Errors: their names, the last of each thread, and those that nobody looked at.
#include "errors.hpp"

#include <utility>

#include "../dialect/launch.hpp"
#include "call_log.hpp"

using namespace gpuless;

namespace {

struct Error {
  cudaError_t code;
  const char* name;
  const char* text;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ERROR(code, text) {code, #code, text}

// Those that this runtime returns.
constexpr Error kErrors[] = {
    ERROR(cudaSuccess, "no error"),
    ERROR(cudaErrorInvalidValue, "invalid argument"),
    ERROR(cudaErrorMemoryAllocation, "out of memory"),
    ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    ERROR(cudaErrorInvalidMemcpyDirection, "no such kind of copy"),
    ERROR(cudaErrorInvalidDevice, "no such device"),
    ERROR(cudaErrorInvalidResourceHandle, "unusable stream or event"),
    ERROR(cudaErrorIllegalState, "the stream is in the wrong state"),
    ERROR(cudaErrorNotReady, "the work has not finished"),
    ERROR(cudaErrorIllegalAddress, "a kernel used memory out of its reach"),
    ERROR(cudaErrorHostMemoryAlreadyRegistered, "the memory is pinned already"),
    ERROR(cudaErrorHostMemoryNotRegistered, "the memory was not registered"),
    ERROR(cudaErrorNotPermitted, "a host function may not call CUDA"),
    ERROR(cudaErrorStreamCaptureUnsupported, "not allowed during a capture"),
    ERROR(cudaErrorStreamCaptureInvalidated, "an earlier error spoilt the capture"),
    ERROR(cudaErrorStreamCaptureMerge, "two captures would become one"),
    ERROR(cudaErrorStreamCaptureUnmatched, "the capture began in another stream"),
    ERROR(cudaErrorStreamCaptureUnjoined, "a stream that the capture forked has not joined it"),
    ERROR(cudaErrorStreamCaptureIsolation, "a capture would wait for work outside it"),
    ERROR(cudaErrorStreamCaptureImplicit,
          "the default stream would wait for a stream that is being captured"),
    ERROR(cudaErrorCapturedEvent, "the event was recorded in a capture"),
    ERROR(cudaErrorStreamCaptureWrongThread, "another thread began the capture"),
    ERROR(cudaErrorGraphExecUpdateFailure, "the graph has another shape"),
};

Error describe(cudaError_t code) {
  for (const Error& error : kErrors) {
    if (error.code == code) {
      return error;
    }
  }
  return {code, "unrecognized error code", "unrecognized error code"};
}

// The first of each thread, since the later ones mostly follow from it.
auto& unchecked() { return the<std::map<const void*, Finding>>(); }
auto& excused() { return the<std::map<const void*, Site>>(); }

cudaError_t checked() {
  if (last_error() != cudaSuccess) {
    inspect([] { unchecked().erase(&self()); });
  }
  return last_error();
}

}  // namespace

namespace gpuless {

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

void excuse_error() { excused()[&self()] = current_call().site; }

void leave_unchecked(cudaError_t error, const std::string& cause) {
  if (error == cudaSuccess || error == cudaErrorNotReady || error == cudaErrorNotPermitted) {
    return;
  }
  inspect([&] {
    const Entry& call = current_call();
    if (has_faulted() || excused()[&self()] == call.site) {
      return;
    }
    const std::string why = cause.empty() ? describe(error).text : cause;
    unchecked().try_emplace(
        &self(),
        Finding{Severity::fault,
                "unchecked_error",
                "An error that nobody checked",
                {{call.site,
                  std::string(call.name) + " fails with " + describe(error).name + ": " + why}},
                "Check what each call returns, and call cudaGetLastError after each launch.",
                "05_launch_overhead"});
  });
}

void operator,(cudaError_t error, Discarded /*unused*/) {
  const Watching runtime(nullptr);
  std::function<void()> if_ignored;
  inspect([&] { if_ignored.swap(current_call().if_ignored); });
  if (if_ignored) {
    if_ignored();
  }
  leave_unchecked(error);
}

void report_unchecked_errors() {
  const Watching runtime(nullptr);
  std::map<const void*, Finding> all;
  inspect([&] { all.swap(unchecked()); });
  for (const auto& entry : all) {
    report(entry.second);
  }
}

}  // namespace gpuless

const char* cudaGetErrorName(cudaError_t error) { return describe(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return describe(error).text; }

cudaError_t cudaPeekAtLastError() {
  const Watching runtime(nullptr);
  return checked();
}

cudaError_t cudaGetLastError() {
  const Watching runtime(nullptr);
  checked();
  return std::exchange(last_error(), cudaSuccess);
}
