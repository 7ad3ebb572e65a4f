#include <synclab/wait.hpp>
#include <thread>

#include "common/cores.hpp"
#include "tests/common/gpu_fixture.hpp"

namespace lab {
namespace {

constexpr synclab::WaitOptions kPatient{.timeout = kWaitLimit};

TEST_F(Gpu, AWaitEndsOnlyWhenTheWorkHas) {
  synclab::Waiter waiter;
  const Event event;
  const Stream stream;
  for (int i = 0; i < 20; ++i) {  // Teach it a length that the gate then belies.
    spin_kernel(stream, 200us);
    ASSERT_EQ(waiter.wait(stream, kPatient), cudaSuccess);
  }
  Gate gate(stream);
  CUDA_CHECK(cudaEventRecord(event, stream));
  EXPECT_EQ(waiter.wait(stream, {.timeout = 5ms}), cudaErrorNotReady);
  EXPECT_EQ(waiter.wait(event, {.timeout = 5ms, .expected = 1us}), cudaErrorNotReady);
  EXPECT_EQ(waiter.wait(nullptr, {.timeout = 1ms}), cudaErrorNotReady);
  gate.open();
  EXPECT_EQ(waiter.wait(event, kPatient), cudaSuccess);
  EXPECT_FALSE(gate.gave_up());
}

TEST_F(Gpu, AWaitLeavesFlagsAffinityAndTheLastErrorAlone) {
  const ScopedMode mode(Mode::yield);
  const std::vector<int> cores = allowed_cores();
  const Stream stream;
  spin_kernel(stream, 5ms);
  EXPECT_EQ(synclab::Waiter().wait(stream, kPatient), cudaSuccess);
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
  EXPECT_EQ(current_mode(), Mode::yield);
  EXPECT_EQ(allowed_cores(), cores);
}

TEST_F(Gpu, WaitAnyReturnsTheStreamThatWasLetGo) {
  const std::array<Stream, 3> streams;
  const std::array<cudaStream_t, 3> handles{streams[0], streams[1], streams[2]};
  std::array<Gate, 3> gates{Gate(streams[0]), Gate(streams[1]), Gate(streams[2])};
  synclab::Waiter waiter;
  EXPECT_EQ(waiter.wait_any(handles, {.timeout = 2ms}).status, cudaErrorNotReady);
  gates[1].open();
  const synclab::AnyResult first = waiter.wait_any(handles, kPatient);
  EXPECT_EQ(first.status, cudaSuccess);
  EXPECT_EQ(first.index, 1U);
  gates[0].open();
  gates[2].open();
}

TEST_F(Gpu, ACaptureSurvivesARefusedWait) {
  const synclab::Notifier notifier;
  const Stream stream;
  const Graph graph(stream, [&] {
    empty_kernel(stream);
    EXPECT_EQ(synclab::Waiter().wait(stream, kPatient), cudaErrorStreamCaptureUnsupported);
    EXPECT_EQ(notifier.mark(stream), cudaErrorStreamCaptureUnsupported);
  });
  EXPECT_EQ(cudaGraphLaunch(graph, stream), cudaSuccess);
  EXPECT_EQ(synclab::Waiter().wait(stream, kPatient), cudaSuccess);
}

TEST_F(Gpu, AWaitForAnotherStreamLeavesARelaxedCaptureIntact) {
  synclab::Waiter waiter;
  const Stream stream(cudaStreamNonBlocking);
  const auto launch_and_wait = [&] {
    spin_kernel(stream, 5ms);
    EXPECT_EQ(waiter.wait(stream, kPatient), cudaSuccess);
  };
  launch_and_wait();
  CUDA_CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
  launch_and_wait();
  cudaGraph_t graph{};
  ASSERT_EQ(cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaSuccess);
  CUDA_CHECK(cudaGraphDestroy(graph));
}

TEST_F(Gpu, AWaitLeavesAnotherThreadsGlobalCaptureIntact) {
  const Event event;
  const Stream captured(cudaStreamNonBlocking);
  const Stream stream(cudaStreamNonBlocking);
  CUDA_CHECK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  empty_kernel(captured);
  std::thread([&] {
    synclab::Waiter waiter;
    for (int i = 0; i < 4; ++i) {
      spin_kernel(stream, 3ms);
      EXPECT_EQ(cudaEventRecord(event, stream), cudaSuccess);
      EXPECT_EQ(i % 2 == 0 ? waiter.wait(stream, kPatient) : waiter.wait(event, kPatient),
                cudaSuccess);
    }
  }).join();
  cudaGraph_t graph{};
  ASSERT_EQ(cudaStreamEndCapture(captured, &graph), cudaSuccess);
  CUDA_CHECK(cudaGraphDestroy(graph));
}

TEST_F(Gpu, TheDescriptorBecomesReadableAtTheMarkAndOutlivesItsNotifier) {
  const synclab::Notifier notifier;
  const Stream stream;
  ASSERT_EQ(notifier.mark(stream), cudaSuccess);
  ASSERT_TRUE(readable(notifier.fd(), 5000));
  EXPECT_EQ(notifier.take().count, 1U);

  Gate gate(stream);
  ASSERT_EQ(synclab::Notifier().mark(stream), cudaSuccess);
  ASSERT_EQ(notifier.mark(stream), cudaSuccess);
  EXPECT_FALSE(readable(notifier.fd(), 10));
  gate.open();
  ASSERT_TRUE(readable(notifier.fd(), 5000));
  const synclab::Notices notices = notifier.take();
  EXPECT_EQ(notices.status, cudaSuccess);
  EXPECT_EQ(notices.count, 1U);
}

}  // namespace
}  // namespace lab
