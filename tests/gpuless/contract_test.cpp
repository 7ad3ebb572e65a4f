// What the exercises rely on a CUDA runtime to do. The same object is linked with the real runtime
// and with the GPU-less one.
#include "contract_fixture.hpp"

namespace harness {
namespace {

TEST_F(Contract, AStreamIsBusyUntilItsWorkHasEnded) {
  OK(cudaStreamQuery(stream));
  const Gate gate(stream);
  GIVES(cudaErrorNotReady, cudaStreamQuery(stream));
  OK(cudaStreamQuery(blocking));
  gate.open();
  OK(cudaStreamSynchronize(stream));
  HOLDS(gate.ended());
  OK(cudaStreamQuery(stream));
}

TEST_F(Contract, ASynchronizeWaitsForWhatItNames) {
  HOLDS(waits_for(stream, [&] { return cudaStreamSynchronize(stream); }));
  HOLDS(waits_for(stream, cudaDeviceSynchronize));
  HOLDS(ignores(stream, kernel_in(blocking)));
  HOLDS(ignores(blocking, kernel_in(stream)));
}

TEST_F(Contract, TheLegacyStreamAndBlockingStreamsWaitForEachOther) {
  HOLDS(waits_for(blocking, kernel_in(nullptr)));
  HOLDS(waits_for(nullptr, kernel_in(blocking)));
  HOLDS(waits_for(cudaStreamLegacy, kernel_in(cudaStreamPerThread)));
  HOLDS(waits_for(blocking, [] { return cudaStreamSynchronize(nullptr); }));
  HOLDS(ignores(blocking, kernel_in(cudaStreamPerThread)));
  HOLDS(ignores(stream, kernel_in(nullptr)));
  HOLDS(ignores(nullptr, kernel_in(stream)));
}

TEST_F(Contract, ADestroyedStreamFinishesItsWork) {
  cudaStream_t doomed = nullptr;
  OK(cudaStreamCreateWithPriority(&doomed, cudaStreamNonBlocking, 0));
  HOLDS(ignores(doomed, [&] {
    fill_kernel(doomed, pinned, kWords, 5);
    return cudaStreamDestroy(doomed);
  }));
  HOLDS(counts_from(pinned, 5));
}

TEST_F(Contract, LaunchesQueueUntilTheQueueIsFull) {
  const auto launch = [&](int count) {
    return [this, count] {
      for (int i = 0; i < count; ++i) {
        fill_kernel(stream, device, 1, 0);
      }
      return cudaGetLastError();
    };
  };
  HOLDS(ignores(stream, launch(500)));
  HOLDS(waits_for(stream, launch(3000), 50));
}

TEST_F(Contract, EventsMeasureWhatLiesBetweenThemInTheirStream) {
  const double before = now_ms();
  OK(cudaEventRecord(start, stream));
  const Gate gate(stream);
  OK(cudaEventRecord(stop, stream));
  Call call([&] { OK(cudaEventSynchronize(stop)); });
  HOLDS(call.reaches([&] { return gate.started(); }));
  const double started = now_ms();
  HOLDS(call.stays(kBrief));
  float ms = 0;
  OK(cudaEventQuery(start));
  GIVES(cudaErrorNotReady, cudaEventQuery(stop));
  GIVES(cudaErrorNotReady, cudaEventElapsedTime(&ms, start, stop));
  const double held = now_ms() - started;
  call.finish();
  const double whole = now_ms() - before;
  sleep_ms(20);
  OK(cudaEventElapsedTime(&ms, start, stop));
  HOLDS(ms > 0.9 * held && ms < 1.01 * whole + 0.5);
}

TEST_F(Contract, AnEventStandsForItsLastRecord) {
  OK(cudaEventQuery(stop));
  OK(cudaEventSynchronize(stop));
  HOLDS(ignores(stream, [&] {
    OK(cudaEventRecord(stop, stream));
    OK(cudaEventRecord(stop));
    return cudaEventSynchronize(stop);
  }));
}

TEST_F(Contract, WaitingForAnEventThatIsRecordedLaterHoldsUpNothing) {
  HOLDS(ignores(stream, [&] {
    OK(cudaStreamWaitEvent(blocking, stop));
    OK(cudaEventRecord(stop, stream));
    return kernel_in(blocking)();
  }));
}

TEST_F(Contract, OnlyRecordedEventsWithTimingGiveATime) {
  float ms = 0;
  OK(cudaEventRecord(start, stream));
  OK(cudaStreamSynchronize(stream));
  GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&ms, start, stop));
  cudaEvent_t untimed = nullptr;
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  OK(cudaEventRecord(untimed, stream));
  OK(cudaStreamSynchronize(stream));
  GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&ms, start, untimed));
  OK(cudaEventDestroy(untimed));
}

TEST_F(Contract, WaitEventHoldsAStreamAndNotTheHost) {
  const CudaCall link = [&] {
    OK(cudaEventRecord(stop, stream));
    return cudaStreamWaitEvent(blocking, stop);
  };
  HOLDS(ignores(stream, link));
  HOLDS(waits_for(stream, [&] {
    OK(link());
    OK(cudaEventRecord(stop, cudaStreamPerThread));  // Too late to change what is waited for.
    return kernel_in(blocking)();
  }));
}

// Each kernel goes to a random stream, and events alone keep them in order.
TEST_F(Contract, EventsOrderRandomWorkAcrossStreams) {
  const std::array<cudaStream_t, 3> choices{stream, blocking, nullptr};
  for (int round = 0; round < 5; ++round) {
    const Gate gate(stream);
    OK(cudaEventRecord(stop, stream));
    Word right = pinned[0];
    for (int step = 0; step < 30; ++step) {
      cudaStream_t chosen = choices.at(random_between(0, 2));
      const Word key = random_word();
      OK(cudaStreamWaitEvent(chosen, stop));
      mix_kernel(chosen, pinned, 1, key);
      OK(cudaEventRecord(stop, chosen));
      right = mixed(right, key);
    }
    gate.open();
    OK(cudaEventSynchronize(stop));
    HOLDS(pinned[0] == right);
  }
}

TEST_F(Contract, AsyncCopiesWaitOnlyForPageableMemory) {
  HOLDS(ignores(stream, [&] { return download(pinned, stream); }));
  HOLDS(ignores(stream, [&] { return upload(pinned, stream); }));
  HOLDS(waits_for(stream, [&] { return download(pageable.data(), stream); }));
  const std::vector<Word> large(std::size_t{4} << 20U);
  Word* target = device_words(large.size());
  HOLDS(waits_for(
      stream,
      [&] {
        return cudaMemcpyAsync(target, large.data(), large.size() * sizeof(Word), cudaMemcpyDefault,
                               stream);
      },
      50));
  OK(cudaFree(target));
}

TEST_F(Contract, ASmallPageableSourceIsReadAtOnceAndAPinnedOneInItsTurn) {
  for (Word* source : {pageable.data(), pinned}) {
    source[0] = 1;
    HOLDS(ignores(stream, [&] {
      const cudaError_t status = upload(source, stream);
      source[0] = 2;
      return status;
    }));
    Word arrived = 0;
    OK(cudaMemcpy(&arrived, device, sizeof(Word), cudaMemcpyDeviceToHost));
    HOLDS(arrived == (source == pinned ? 2 : 1));
  }
}

TEST_F(Contract, RegisteredMemoryIsFilledInItsTurn) {
  Word* host = pageable.data();
  OK(cudaHostRegister(host, kBytes, cudaHostRegisterDefault));
  GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(host, kBytes, 0));
  HOLDS(ignores(stream, [&] {
    fill_kernel(stream, device, kWords, 7);
    const cudaError_t status = download(host, stream);
    HOLDS(host[0] == 0);
    return status;
  }));
  HOLDS(counts_from(host, 7));
  HOLDS(waits_for(stream, [&] { return cudaHostUnregister(host); }));
  GIVES(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(host));
}

TEST_F(Contract, PlainCopiesAndMemsetsUseTheLegacyStream) {
  const CudaCall to_host = [&] { return cudaMemcpy(pinned, device, kBytes, cudaMemcpyDefault); };
  HOLDS(waits_for(blocking, to_host));
  HOLDS(ignores(stream, to_host));
  HOLDS(waits_for(blocking,
                  [&] { return cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyDefault); }));
  HOLDS(ignores(blocking, [&] { return cudaMemcpy(device, device + 1, 4, cudaMemcpyDefault); }));
  HOLDS(waits_for(blocking, [&] { return cudaMemset(pinned, 1, kBytes); }));
  HOLDS(pinned[kWords - 1] == 0x01010101);
  HOLDS(ignores(blocking, [&] { return cudaMemset(device, 2, kBytes); }));
  HOLDS(ignores(stream, [&] { return cudaMemsetAsync(device, 3, 4, stream); }));
  OK(to_host());
  HOLDS(pinned[0] == 0x03030303 && pinned[1] == 0x02020202);
}

TEST_F(Contract, FreesWaitForEveryStreamAndAllocationsForNone) {
  void* memory = nullptr;
  HOLDS(ignores(stream, [&] { return cudaMalloc(&memory, kBytes); }));
  HOLDS(waits_for(stream, [&] { return cudaFree(memory); }));
  HOLDS(ignores(stream, [&] { return cudaMallocHost(&memory, kBytes); }));
  HOLDS(waits_for(stream, [&] { return cudaFreeHost(memory); }));
}

TEST_F(Contract, StreamOrderedMemoryLastsUntilItsFreeIsReached) {
  const auto use = [&](Word first) {
    Word* memory = nullptr;
    OK(cudaMallocAsync(&memory, kBytes, stream));
    fill_kernel(stream, memory, kWords, first);
    OK(cudaMemcpyAsync(pinned, memory, kBytes, cudaMemcpyDeviceToHost, stream));
    return cudaFreeAsync(memory, stream);
  };
  OK(use(8));
  HOLDS(ignores(stream, [&] { return use(9); }));
  HOLDS(counts_from(pinned, 9));
}

TEST_F(Contract, FreeingStreamOrderedMemoryWaitsForNothing) {
  void* memory = nullptr;
  OK(cudaMallocAsync(&memory, kBytes, blocking));
  OK(cudaStreamSynchronize(blocking));
  HOLDS(ignores(stream, [&] { return cudaFree(memory); }));
}

// It may return before the data has arrived, and after its source has been read.
TEST_F(Contract, APlainCopyFromPageableMemoryEndsInTheLegacyStream) {
  pageable[0] = 1;
  OK(cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyHostToDevice));
  pageable[0] = 2;
  OK(download(pinned, blocking));
  OK(cudaStreamSynchronize(blocking));
  HOLDS(pinned[0] == 1);
}

TEST_F(Contract, ACopyInTwoDimensionsSkipsThePadding) {
  constexpr std::size_t kRow = 4 * sizeof(Word);
  fill_kernel(stream, device, kWords, 0);
  HOLDS(ignores(stream, [&] {
    return cudaMemcpy2DAsync(pinned, kRow, device, 8 * kRow, kRow, 3, cudaMemcpyDeviceToHost,
                             stream);
  }));
  HOLDS(pinned[3] == 3 && pinned[4] == 32 && pinned[11] == 67 && pinned[12] == 0);
  GIVES(cudaErrorInvalidPitchValue,
        cudaMemcpy2D(pinned, kRow, device, 8 * kRow, 2 * kRow, 3, cudaMemcpyDeviceToHost));
}

TEST_F(Contract, APointerKnowsItsKind) {
  const auto kind = [](const void* pointer) {
    cudaPointerAttributes attributes{};
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  HOLDS(kind(device + 1) == cudaMemoryTypeDevice);
  HOLDS(kind(pinned + 1) == cudaMemoryTypeHost);
  HOLDS(kind(pageable.data()) == cudaMemoryTypeUnregistered);
  Word* mapped = nullptr;
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  HOLDS(mapped == pinned);
}

TEST_F(Contract, HostFunctionsAndCallbacksRunInTheirTurn) {
  const cudaHostFn_t add_one = [](void* word) { ++*static_cast<Word*>(word); };
  const cudaStreamCallback_t twice = [](cudaStream_t, cudaError_t status, void* word) {
    *static_cast<Word*>(word) *= status == cudaSuccess ? 2 : 0;
  };
  HOLDS(ignores(stream, [&] {
    fill_kernel(stream, pinned, 1, 10);
    OK(cudaLaunchHostFunc(stream, add_one, pinned));
    OK(cudaStreamAddCallback(stream, twice, pinned, 0));
    mix_kernel(stream, pinned, 1, 3);
    return cudaGetLastError();
  }));
  HOLDS(pinned[0] == mixed(22, 3));
}

TEST_F(Contract, AHostFunctionThatIsNotDueHoldsUpNoOtherStream) {
  const cudaHostFn_t nothing = [](void*) {};
  HOLDS(ignores(stream, [&] {
    OK(cudaLaunchHostFunc(stream, nothing, nullptr));
    OK(cudaLaunchHostFunc(blocking, nothing, nullptr));
    return cudaStreamSynchronize(blocking);
  }));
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

TEST_F(Contract, WaitingSpoilsACapture) {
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

TEST_F(Contract, OfTheDeviceModesOnlyBlockingSyncSleeps) {
  for (const unsigned mode : {cudaDeviceScheduleAuto, cudaDeviceScheduleSpin,
                              cudaDeviceScheduleYield, cudaDeviceScheduleBlockingSync}) {
    SCOPED_TRACE(mode);
    OK(cudaSetDeviceFlags(mode));
    unsigned flags = 0;
    OK(cudaGetDeviceFlags(&flags));
    HOLDS((flags & cudaDeviceScheduleMask) == mode);
    const bool sleeps = mode == cudaDeviceScheduleBlockingSync;
    HOLDS(sleeps_behind(stream, [&] { return cudaStreamSynchronize(stream); }) == sleeps);
    HOLDS(sleeps_behind(stream, cudaDeviceSynchronize) == sleeps);
    HOLDS(sleeps_behind(blocking, [&] {
            return cudaMemcpy(pageable.data(), device, kBytes, cudaMemcpyDeviceToHost);
          }) == sleeps);
  }
}

TEST_F(Contract, AnEventSleepsByItsOwnFlagAlone) {
  cudaEvent_t sleepy = nullptr;
  OK(cudaEventCreateWithFlags(&sleepy, cudaEventBlockingSync));
  for (const unsigned mode : {cudaDeviceScheduleSpin, cudaDeviceScheduleBlockingSync}) {
    OK(cudaSetDeviceFlags(mode));
    for (cudaEvent_t event : {stop, sleepy}) {
      HOLDS(sleeps_behind(stream, [&] {
              OK(cudaEventRecord(event, stream));
              return cudaEventSynchronize(event);
            }) == (event == sleepy));
    }
  }
  OK(cudaEventDestroy(sleepy));
}

TEST_F(Contract, AStreamsPolicyOverridesTheDevicesMode) {
  for (const bool sleeps : {true, false}) {
    OK(cudaSetDeviceFlags(sleeps ? cudaDeviceScheduleSpin : cudaDeviceScheduleBlockingSync));
    cudaStreamAttrValue value{};
    value.syncPolicy = sleeps ? cudaSyncPolicyBlockingSync : cudaSyncPolicySpin;
    OK(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
    cudaStreamAttrValue read{};
    OK(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &read));
    HOLDS(read.syncPolicy == value.syncPolicy);
    HOLDS(sleeps_behind(stream, [&] { return cudaStreamSynchronize(stream); }) == sleeps);
  }
}

TEST_F(Contract, AutoAsAStreamsOwnPolicySpinsWhateverTheDevicesMode) {
  OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  HOLDS(sleeps_behind(stream, [&] { return cudaStreamSynchronize(stream); }));
  cudaStreamAttrValue value{};
  value.syncPolicy = cudaSyncPolicyAuto;
  OK(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  HOLDS(!sleeps_behind(stream, [&] { return cudaStreamSynchronize(stream); }));
}

TEST_F(Contract, AnErrorIsRememberedUntilItIsRead) {
  GIVES(cudaErrorInvalidDevice, cudaSetDevice(99));
  OK(cudaStreamQuery(stream));
  GIVES(cudaErrorInvalidDevice, cudaPeekAtLastError());
  GIVES(cudaErrorInvalidDevice, cudaGetLastError());
  OK(cudaGetLastError());
  EXPECT_STREQ(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady");
}

TEST_F(Contract, BadArgumentsAreRefused) {
  void* memory = nullptr;
  GIVES(cudaErrorMemoryAllocation, cudaMalloc(&memory, std::size_t{1} << 50U));
  GIVES(cudaErrorInvalidValue, cudaFree(pageable.data()));
  GIVES(cudaErrorInvalidValue, cudaFreeHost(pageable.data()));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(pinned, nullptr, kBytes, cudaMemcpyDeviceToHost));
  std::vector<Word> large(std::size_t{1} << 20U);
  GIVES(cudaErrorInvalidValue,
        cudaMemcpy(large.data(), device, large.size() * sizeof(Word), cudaMemcpyDeviceToHost));
  GIVES(cudaErrorInvalidValue,
        cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  OK(cudaFree(nullptr));
}

// It ruins the context, so it comes last.
TEST_F(Contract, AFaultSkipsLaterWorkAndNeverClears) {
  const Gate gate(stream);
  mix_kernel(stream, nullptr, 1, 0);
  OK(cudaLaunchHostFunc(
      stream, [](void* word) { *static_cast<Word*>(word) = 1; }, pageable.data()));
  gate.open();
  GIVES(cudaErrorIllegalAddress, cudaStreamSynchronize(stream));
  cudaGetLastError();
  GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  HOLDS(pageable[0] == 0);
}

}  // namespace
}  // namespace harness
