// Stream capture and its rules, on either runtime.
#include <thread>

#include "contract_fixture.hpp"

namespace harness {
namespace {

// Returns how the capture of `body` ends.
cudaError_t captured(cudaStream_t stream, cudaStreamCaptureMode mode, const Action& body) {
  OK(cudaStreamBeginCapture(stream, mode));
  body();
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &graph);
  if (status == cudaSuccess) {
    OK(cudaGraphDestroy(graph));
  }
  return status;
}

TEST_F(Contract, ACapturedGraphRunsOnlyWhenLaunchedAndEachTime) {
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaStreamCaptureStatus status{};
  OK(cudaStreamIsCapturing(stream, &status));
  HOLDS(status == cudaStreamCaptureStatusActive);
  mix_kernel(stream, device, kWords, 4);
  OK(download(pinned, stream));
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphUpload(executable, stream));
  OK(cudaDeviceSynchronize());
  HOLDS(pinned[0] == 0);
  OK(cudaGraphLaunch(executable, stream));
  HOLDS(ignores(stream, [&] { return cudaGraphLaunch(executable, stream); }));
  HOLDS(pinned[0] == mixed(4, 4));
  OK(cudaGraphExecDestroy(executable));
}

TEST_F(Contract, ACaptureForksAndJoinsByEvents) {
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  fill_kernel(stream, pinned, 2, 5);
  OK(cudaEventRecord(start, stream));
  OK(cudaStreamWaitEvent(blocking, start));
  cudaStreamCaptureStatus status{};
  OK(cudaStreamIsCapturing(blocking, &status));
  HOLDS(status == cudaStreamCaptureStatusActive);
  mix_kernel(stream, pinned, 1, 1);
  mix_kernel(blocking, pinned + 1, 1, 2);
  OK(cudaEventRecord(stop, blocking));
  OK(cudaStreamWaitEvent(stream, stop));
  mix_kernel(stream, pinned, 2, 3);
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamIsCapturing(blocking, &status));
  HOLDS(status == cudaStreamCaptureStatusNone);
  std::size_t nodes = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  HOLDS(nodes == 4);
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  HOLDS(pinned[0] == mixed(mixed(5, 1), 3) && pinned[1] == mixed(mixed(6, 2), 3));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
}

TEST_F(Contract, WaitingInvalidatesACapture) {
  cudaGraph_t graph = nullptr;
  GIVES(cudaErrorStreamCaptureUnsupported,
        cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  GIVES(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize(stream));
  GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  void* memory = nullptr;
  GIVES(cudaErrorStreamCaptureUnsupported, cudaMalloc(&memory, kBytes));
  GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal));
  GIVES(cudaErrorStreamCaptureImplicit, cudaMemsetAsync(device, 0, kBytes, nullptr));
  GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(blocking, &graph));
  OK(cudaStreamSynchronize(stream));
}

TEST_F(Contract, AGlobalCaptureForbidsWaitsForOtherWorkAndARelaxedOneDoesNot) {
  OK(cudaEventRecord(stop, blocking));
  OK(cudaDeviceSynchronize());
  const std::array<CudaCall, 3> calls{[&] { return cudaStreamSynchronize(blocking); },
                                      [&] { return cudaEventQuery(stop); },
                                      [&] { return cudaEventSynchronize(stop); }};
  for (const CudaCall& call : calls) {
    SCOPED_TRACE(&call - calls.data());
    GIVES(cudaErrorStreamCaptureInvalidated, captured(stream, cudaStreamCaptureModeGlobal, [&] {
            GIVES(cudaErrorStreamCaptureUnsupported, call());
          }));
    OK(captured(stream, cudaStreamCaptureModeRelaxed, [&] { OK(call()); }));
  }
}

TEST_F(Contract, TheModesOfTheCaptureAndOfTheThreadDecideWhoMayAllocate) {
  struct Rule {
    cudaStreamCaptureMode capture;
    cudaStreamCaptureMode thread;
    bool on_own_thread;
    bool allowed;
  };
  constexpr auto kGlobal = cudaStreamCaptureModeGlobal;
  constexpr auto kLocal = cudaStreamCaptureModeThreadLocal;
  constexpr auto kRelaxed = cudaStreamCaptureModeRelaxed;
  const std::array<Rule, 8> rules{{{kGlobal, kGlobal, false, false},
                                   {kGlobal, kLocal, false, true},
                                   {kGlobal, kLocal, true, false},
                                   {kGlobal, kRelaxed, true, true},
                                   {kLocal, kGlobal, true, false},
                                   {kLocal, kGlobal, false, true},
                                   {kRelaxed, kGlobal, true, true},
                                   {kRelaxed, kGlobal, false, true}}};
  for (const Rule& rule : rules) {
    SCOPED_TRACE(&rule - rules.data());
    void* memory = nullptr;
    cudaError_t status = cudaSuccess;
    const Action allocate = [&] {
      cudaStreamCaptureMode mode = rule.thread;
      OK(cudaThreadExchangeStreamCaptureMode(&mode));
      status = cudaMalloc(&memory, kBytes);
      cudaThreadExchangeStreamCaptureMode(&mode);
    };
    captured(
        stream, rule.capture,
        rule.on_own_thread ? allocate : [&] { std::thread(allocate).join(); });
    GIVES(rule.allowed ? cudaSuccess : cudaErrorStreamCaptureUnsupported, status);
    OK(cudaFree(rule.allowed ? memory : nullptr));
  }
}

TEST_F(Contract, TheLegacyStreamCannotBeAskedAboutWhileABlockingStreamIsCaptured) {
  OK(captured(blocking, cudaStreamCaptureModeGlobal, [] {
    cudaStreamCaptureStatus status{};
    GIVES(cudaErrorStreamCaptureImplicit, cudaStreamIsCapturing(nullptr, &status));
  }));
}

TEST_F(Contract, ACaptureCannotFreeMemoryFromOutsideIt) {
  void* memory = nullptr;
  OK(cudaMallocAsync(&memory, kBytes, stream));
  OK(cudaStreamSynchronize(stream));
  captured(stream, cudaStreamCaptureModeGlobal,
           [&] { GIVES(cudaErrorInvalidValue, cudaFreeAsync(memory, stream)); });
  OK(cudaFreeAsync(memory, stream));
}

TEST_F(Contract, AGraphThatNeverFreesHasOneExecutableAndOneLaunchForEachFree) {
  void* memory = nullptr;
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&memory, kBytes, stream));
  OK(cudaMemsetAsync(memory, 0, kBytes, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  cudaGraphExec_t second = nullptr;
  cudaGraph_t clone = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  GIVES(cudaErrorNotSupported, cudaGraphInstantiate(&second, graph, 0));
  GIVES(cudaErrorNotSupported, cudaGraphClone(&clone, graph));
  for (int round = 0; round < 2; ++round) {
    OK(cudaGraphLaunch(executable, stream));
    GIVES(cudaErrorInvalidValue, cudaGraphLaunch(executable, stream));
    OK(cudaFreeAsync(memory, stream));
  }
  OK(cudaStreamSynchronize(stream));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaFreeAsync(memory, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
}

}  // namespace
}  // namespace harness
