// Streams, events and host functions, on either runtime.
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

}  // namespace
}  // namespace harness
