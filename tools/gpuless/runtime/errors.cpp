#include "errors.hpp"

#include <string_view>
#include <utility>

#include "../checker/unset.hpp"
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
    ERROR(cudaErrorInvalidDeviceFunction, "the function is no kernel"),
    ERROR(cudaErrorInvalidDevice, "no such device"),
    ERROR(cudaErrorInvalidResourceHandle, "unusable stream or event"),
    ERROR(cudaErrorIllegalState, "the stream is in the wrong state"),
    ERROR(cudaErrorNotReady, "the work has not finished"),
    ERROR(cudaErrorIllegalAddress, "a kernel used memory out of its reach"),
    ERROR(cudaErrorHostMemoryAlreadyRegistered, "the memory is pinned already"),
    ERROR(cudaErrorHostMemoryNotRegistered, "the memory was not registered"),
    ERROR(cudaErrorMisalignedAddress, "a kernel used a misaligned address"),
    ERROR(cudaErrorAssert, "an assertion failed in a kernel"),
    ERROR(cudaErrorLaunchFailure, "a kernel trapped"),
    ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks for a cooperative launch"),
    ERROR(cudaErrorNotSupported, "operation not supported"),
#if CUDART_VERSION >= 12030
    ERROR(cudaErrorLossyQuery, "the answer would leave out an edge's data"),
#endif
    ERROR(cudaErrorNotPermitted, "a host function may not call CUDA"),
    ERROR(cudaErrorStreamCaptureUnsupported, "not allowed during a capture"),
    ERROR(cudaErrorStreamCaptureInvalidated, "an earlier error invalidated the capture"),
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
auto& unchecked() { return the<std::map<const void*, Problem>>(); }

// By the place of the call.
auto& explained() { return the<std::map<Site, Problem>>(); }

Problem refusal(cudaError_t error, const std::string& cause) {
  return fault_of_call(
      "refused_call", "CUDA refuses a call",
      current_call().name + std::string(" fails with ") + describe(error).name + ": " + cause, "");
}

bool breaks_capture(const Problem& problem) {
  return std::string_view(problem.kind) == "broken_capture";
}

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

void refuse(cudaError_t error, const std::string& cause, std::vector<Mention> related) {
  Problem problem = refusal(error, cause);
  std::move(related.begin(), related.end(), std::back_inserter(problem.mentions));
  explain_error(problem);
  refuse(error);
}

void explain_error(const Problem& problem) {
  current_call().explanation = problem;
  explained().try_emplace(current_call().site, problem);
}

void refuse_misuse(const Problem& problem) {
  report(problem);
  current_call().is_reported = true;
  refuse(cudaErrorInvalidValue);
}

void refuse_if_reset(const char* what, std::optional<Site> reset) {
  if (reset) {
    refuse(cudaErrorInvalidResourceHandle, std::string("its ") + what + " no longer exists",
           {{*reset, "cudaDeviceReset destroyed it"}});
  }
}

void leave_unchecked(cudaError_t error) {
  if (error == cudaSuccess || error == cudaErrorNotReady || error == cudaErrorNotPermitted) {
    return;
  }
  inspect([&] {
    const Entry& call = current_call();
    if (device().fault != cudaSuccess || call.is_reported) {
      return;
    }
    Problem problem = call.explanation.value_or(refusal(error, describe(error).text));
    if (!breaks_capture(problem)) {
      problem.kind = "unchecked_error";
      problem.title = "An error that nobody checked";
      problem.fix = "Check what each call returns, and call cudaGetLastError after each launch.";
    }
    unchecked().try_emplace(&self(), problem);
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
  report_unset_reads();
  std::map<const void*, Problem> all;
  inspect([&] {
    all.swap(unchecked());
    for (const auto& entry : all) {
      explained().erase(entry.second.mentions[0].site);
    }
  });
  for (const auto& entry : all) {
    report(entry.second);
  }
}

void report_checked_errors(bool has_failed) {
  const Watching runtime(nullptr);
  std::map<Site, Problem> all;
  inspect([&] { all.swap(explained()); });
  for (auto& [site, problem] : all) {
    problem.severity = has_failed ? Severity::fault : Severity::warning;
    if (has_failed || breaks_capture(problem)) {
      report(problem);
    }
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
