// Waiter and Notifier on the real clock and real threads, with the few CUDA calls that they make
// defined here. gpu_wait_test.cpp holds the real runtime to the same behaviour.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <pthread.h>

#include <csignal>
#include <future>
#include <limits>
#include <set>
#include <synclab/wait.hpp>
#include <thread>

struct CUstream_st {
  std::atomic<cudaError_t> answer{cudaErrorNotReady};
  std::atomic<long> queries{0};
  bool capturing = false;
  cudaError_t refuse_callbacks = cudaSuccess;
  std::vector<std::pair<cudaStreamCallback_t, void*>> callbacks;

  void finish(cudaError_t status) {
    answer = status;
    for (const auto& [callback, argument] : std::exchange(callbacks, {})) {
      callback(this, status, argument);
    }
  }
};

struct CUevent_st : CUstream_st {};

thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return cudaSuccess;
}

// As if another thread were always capturing in global mode.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  if (capture_mode != cudaStreamCaptureModeRelaxed) {
    return cudaErrorStreamCaptureUnsupported;
  }
  if (stream == cudaStreamPerThread) {
    return cudaSuccess;
  }
  ++stream->queries;
  return stream->answer;
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaStreamQuery(event); }

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  const bool capturing = stream != cudaStreamPerThread && stream->capturing;
  *pCaptureStatus = capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void* userData, unsigned /*flags*/) {
  if (stream->refuse_callbacks == cudaSuccess) {
    stream->callbacks.emplace_back(callback, userData);
  }
  return stream->refuse_callbacks;
}

namespace {

using namespace std::chrono_literals;

constexpr synclab::WaitOptions kPatient{20s};

void await_queries(const CUstream_st& stream, long count) {
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (stream.queries < count) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    std::this_thread::yield();
  }
}

std::future<cudaError_t> wait_elsewhere(synclab::Waiter& waiter, CUstream_st& stream) {
  return std::async(std::launch::async, [&] { return waiter.wait(&stream, kPatient); });
}

bool readable(int fd, int timeout_ms = 0) {
  pollfd watched{fd, POLLIN, 0};
  return poll(&watched, 1, timeout_ms) == 1 && watched.revents == POLLIN;
}

TEST(Waiter, ReturnsWhatCudaSaid) {
  synclab::Waiter waiter;
  for (const cudaError_t status : {cudaSuccess, cudaErrorIllegalAddress}) {
    CUstream_st stream;
    auto result = wait_elsewhere(waiter, stream);
    await_queries(stream, 50);
    EXPECT_EQ(result.wait_for(0s), std::future_status::timeout);
    stream.finish(status);
    EXPECT_EQ(result.get(), status);
  }
}

TEST(Waiter, TimesOutAndLeavesTheTimerSlackAsItWas) {
  ASSERT_EQ(prctl(PR_SET_TIMERSLACK, 77'000UL), 0);
  CUevent_st event;
  EXPECT_EQ(synclab::Waiter().wait(&event, {5ms}), cudaErrorNotReady);
  EXPECT_EQ(prctl(PR_GET_TIMERSLACK), 77'000);
  EXPECT_EQ(capture_mode, cudaStreamCaptureModeGlobal);
}

TEST(Waiter, TakesTheLongestTimeoutThereIs) {
  CUstream_st stream;
  auto result = std::async(std::launch::async, [&] {
    return synclab::Waiter().wait(&stream, {std::chrono::hours::max(), std::chrono::hours::max()});
  });
  await_queries(stream, 3);
  stream.finish(cudaSuccess);
  EXPECT_EQ(result.get(), cudaSuccess);
}

TEST(Waiter, RefusesNonsense) {
  const synclab::Microseconds nan(std::numeric_limits<double>::quiet_NaN());
  CUstream_st stream;
  synclab::Waiter waiter;
  EXPECT_EQ(waiter.wait_any(std::vector<cudaStream_t>{}).status, cudaErrorInvalidValue);
  EXPECT_EQ(waiter.wait(&stream, {nan}), cudaErrorInvalidValue);
  EXPECT_EQ(waiter.wait(&stream, {1s, nan}), cudaErrorInvalidValue);
  EXPECT_EQ(waiter.wait(&stream, {1s, -1ms}), cudaErrorInvalidValue);
  EXPECT_THROW(synclab::Waiter(-1), std::invalid_argument);
  EXPECT_THROW(synclab::Waiter(nan.count()), std::invalid_argument);
}

TEST(Waiter, NeverQueriesACapturingStream) {
  std::array<CUstream_st, 2> streams;
  streams[1].capturing = true;
  const auto result = synclab::Waiter().wait_any(std::array{streams.data(), &streams[1]}, kPatient);
  EXPECT_EQ(result.status, cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(result.index, 1U);
  EXPECT_EQ(streams[1].queries, 0);
}

TEST(Waiter, MayBeDestroyedDuringAWait) {
  CUstream_st stream;
  auto waiter = std::make_unique<synclab::Waiter>();
  auto result = wait_elsewhere(*waiter, stream);
  await_queries(stream, 1);
  waiter.reset();
  await_queries(stream, stream.queries + 5);
  stream.finish(cudaSuccess);
  EXPECT_EQ(result.get(), cudaSuccess);
}

TEST(Waiter, OneThreadsWaitDoesNotHoldUpAnothers) {
  synclab::Waiter waiter;
  std::array<CUstream_st, 4> streams;
  std::vector<std::future<cudaError_t>> results;
  for (CUstream_st& stream : streams) {
    results.push_back(wait_elsewhere(waiter, stream));
    await_queries(stream, 3);
  }
  for (std::size_t i = streams.size(); i-- > 0;) {
    streams.at(i).finish(cudaSuccess);
    EXPECT_EQ(results[i].get(), cudaSuccess);
  }
}

TEST(Waiter, EachThreadKeepsItsOwnPolicyAndTheirNumberIsBounded) {
  using synclab::detail::Policies;
  Policies policies(1);
  const auto claim = [&] { return Policies::Claim(policies).operator->(); };
  const void* mine = claim();
  std::set<const void*> seen;
  std::promise<void> finish;
  std::vector<std::future<void>> threads;  // All stay alive, so that each has an id of its own.
  const auto finished = finish.get_future().share();
  for (int i = 0; i < 100; ++i) {
    std::promise<const void*> got;
    auto answer = got.get_future();
    threads.push_back(std::async(std::launch::async, [&, finished, got = std::move(got)]() mutable {
      got.set_value(claim());
      finished.wait_for(20s);
    }));
    seen.insert(answer.get());
    EXPECT_EQ(claim(), mine);
  }
  finish.set_value();
  EXPECT_EQ(seen.count(mine), 0U);
  EXPECT_EQ(seen.size(), 31U);
}

TEST(Waiter, SignalsDoNotEndAWait) {
  static std::atomic<int> handled{0};
  struct sigaction action{};
  action.sa_handler = [](int) { ++handled; };
  ASSERT_EQ(sigaction(SIGUSR1, &action, nullptr), 0);

  CUstream_st stream;
  std::atomic<cudaError_t> result{cudaErrorUnknown};
  std::thread waiting([&] { result = synclab::Waiter().wait(&stream, kPatient); });
  for (int i = 0; i < 50; ++i) {
    await_queries(stream, stream.queries + 1);
    pthread_kill(waiting.native_handle(), SIGUSR1);
  }
  EXPECT_EQ(result, cudaErrorUnknown);
  stream.finish(cudaSuccess);
  waiting.join();
  EXPECT_EQ(result, cudaSuccess);
  EXPECT_GT(handled, 0);
}

TEST(Notifier, IsReadableFromThePointUntilTaken) {
  CUstream_st stream;
  const synclab::Notifier notifier;
  ASSERT_EQ(notifier.mark(&stream), cudaSuccess);
  ASSERT_EQ(notifier.mark(&stream), cudaSuccess);
  EXPECT_FALSE(readable(notifier.fd()));
  EXPECT_EQ(notifier.take().count, 0U);

  std::thread driver([&] { stream.finish(cudaSuccess); });
  EXPECT_TRUE(readable(notifier.fd(), 20'000));
  driver.join();
  const synclab::Notices notices = notifier.take();
  EXPECT_EQ(notices.count, 2U);
  EXPECT_EQ(notices.status, cudaSuccess);
  EXPECT_FALSE(readable(notifier.fd()));
}

TEST(Notifier, ReportsAFault) {
  CUstream_st stream;
  const synclab::Notifier notifier;
  ASSERT_EQ(notifier.mark(&stream), cudaSuccess);
  stream.finish(cudaErrorLaunchFailure);
  EXPECT_TRUE(readable(notifier.fd()));
  EXPECT_EQ(notifier.take().status, cudaErrorLaunchFailure);
}

TEST(Notifier, KeepsItsDescriptorUntilTheLastMarkIsReached) {
  CUstream_st stream;
  int fd = -1;
  {
    const synclab::Notifier notifier;
    fd = notifier.fd();
    ASSERT_EQ(notifier.mark(&stream), cudaSuccess);
    stream.refuse_callbacks = cudaErrorInvalidResourceHandle;
    EXPECT_EQ(notifier.mark(&stream), cudaErrorInvalidResourceHandle);
    stream.capturing = true;
    EXPECT_EQ(notifier.mark(&stream), cudaErrorStreamCaptureUnsupported);
  }
  EXPECT_NE(fcntl(fd, F_GETFD), -1);
  std::thread([&] { stream.finish(cudaSuccess); }).join();
  EXPECT_EQ(fcntl(fd, F_GETFD), -1);
}

}  // namespace
