// An ordinary driver API program, on the stand-in, which CTest starts under the launcher.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <functional>
#include <thread>
#include <vector>

#include "how_it_waits.hpp"
#include "stand_in.hpp"

namespace {

using namespace std::chrono_literals;

CUresult launch(CUfunc_st& kernel) {
  std::array<void*, 2> lists{};
  return cuLaunchKernel(&kernel, 1, 2, 3, 4, 5, 6, 7, CU_STREAM_LEGACY, lists.data(), &lists[1]);
}

bool sleeps_in(const std::function<CUresult()>& wait) {
  CUfunc_st kernel{.until_sleeps = 20};
  const long before = sleeps();
  EXPECT_EQ(launch(kernel), CUDA_SUCCESS);
  EXPECT_EQ(wait(), CUDA_SUCCESS);
  const bool slept = sleeps() - before >= kernel.until_sleeps;
  EXPECT_EQ(cuStreamQuery(nullptr), CUDA_SUCCESS);
  return slept;
}

bool is_in_exec(const void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 && std::strstr(place.dli_fname, "libsynclab_exec") != nullptr;
}

CUresult wait_for_stream() { return cuStreamSynchronize(nullptr); }

class Exec : public testing::Test {
 protected:
  void SetUp() override {
    CUcontext context{};
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  }
};
using Forced = Exec;
using SlowPolling = Exec;
using LaunchesBlock = Exec;
using NoKeys = Exec;

TEST_F(Exec, EveryKindOfWaitSleepsAndIsTheDriversOwnCall) {
  const long waits = stand_in_seen()->waits;
  EXPECT_TRUE(sleeps_in(wait_for_stream));
  EXPECT_TRUE(sleeps_in([] { return cuEventSynchronize(nullptr); }));
  EXPECT_TRUE(sleeps_in(cuCtxSynchronize));
  EXPECT_TRUE(sleeps_in([] { return cuMemcpyDtoHAsync(nullptr, 0, 8, nullptr); }));
  EXPECT_TRUE(sleeps_in([] { return cuMemFree(0); }));
  EXPECT_TRUE(sleeps_in([] { return cuModuleUnload(nullptr); }));
  EXPECT_EQ(stand_in_seen()->waits - waits, 6);
  EXPECT_EQ(stand_in_seen()->launch_checksum, 1234567U);
}

TEST_F(Exec, ACallThatDoesNotWaitIsNotMadeTo) {
  CUfunc_st gate{0, false};
  ASSERT_EQ(launch(gate), CUDA_SUCCESS);
  const long looks = stand_in_seen()->looks;
  EXPECT_EQ(cuMemcpyDtoHAsync(nullptr, 0, 0, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(stand_in_seen()->looks, looks);
  gate.open = true;
  EXPECT_EQ(wait_for_stream(), CUDA_SUCCESS);
}

TEST_F(Exec, AFullQueueSleepsAndAKernelThatWaitsForTheHostStillEnds) {
  CUfunc_st gate{0, false};
  CUfunc_st kernel;
  ASSERT_EQ(launch(gate), CUDA_SUCCESS);
  for (int i = 1; i < kQueueDepth; ++i) {  // None of these may wait for the gate.
    ASSERT_EQ(launch(kernel), CUDA_SUCCESS);
  }
  gate.open = true;
  EXPECT_EQ(wait_for_stream(), CUDA_SUCCESS);
  EXPECT_TRUE(sleeps_in([&] {
    CUresult status = CUDA_SUCCESS;
    for (int i = 0; i < kQueueDepth && status == CUDA_SUCCESS; ++i) {
      status = launch(kernel);
    }
    return status;
  }));
  EXPECT_EQ(wait_for_stream(), CUDA_SUCCESS);
}

TEST_F(Exec, FunctionsThatAreLookedUpAreExchangedInTheirOwnFlavour) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* found = dlsym(driver, "cuGetProcAddress_v2");
  for (const char* name : {"cuGetProcAddress", "cuStreamSynchronize"}) {
    const auto look_up = reinterpret_cast<decltype(&cuGetProcAddress)>(found);
    ASSERT_EQ(look_up(name, &found, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr),
              CUDA_SUCCESS);
  }
  EXPECT_TRUE(is_in_exec(found));
  EXPECT_EQ(found, dlsym(driver, "cuStreamSynchronize_ptsz"));
  EXPECT_EQ(found, dlsym(RTLD_DEFAULT, "cuStreamSynchronize_ptsz"));
  const long before = stand_in_seen()->per_thread_calls;
  EXPECT_TRUE(
      sleeps_in([&] { return reinterpret_cast<decltype(&cuStreamSynchronize)>(found)(nullptr); }));
  EXPECT_EQ(stand_in_seen()->per_thread_calls, before + 1);

  EXPECT_EQ(dlerror(), nullptr);
  EXPECT_EQ(dlsym(driver, "cuCtxSynchronize_v2"), nullptr);  // As in a driver for CUDA 12.
  EXPECT_NE(dlerror(), nullptr);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "cuCtxSynchronize_v2"), nullptr);
  EXPECT_EQ(cuGetProcAddress("cuNothing", &found, 12000, 0, nullptr), CUDA_ERROR_NOT_FOUND);
}

TEST_F(Exec, DlsymStillKnowsWhoCallsIt) {
  // From here, the next is the library's. From within the library it would be libc's.
  EXPECT_TRUE(is_in_exec(dlsym(RTLD_NEXT, "dlsym")));
}

TEST_F(Exec, TheProgramReadsBackItsOwnFlagsAndStillSleeps) {
  unsigned flags = 0;
  int active = 0;
  for (const unsigned asked : {0U, 1U, 2U, 4U, 4U | CU_CTX_LMEM_RESIZE_TO_MAX}) {
    ASSERT_EQ(cuDevicePrimaryCtxSetFlags(0, asked), CUDA_SUCCESS);
    ASSERT_EQ(cuDevicePrimaryCtxGetState(0, &flags, &active), CUDA_SUCCESS);
    EXPECT_EQ(flags, asked);
    ASSERT_EQ(cuCtxGetFlags(&flags), CUDA_SUCCESS);
    EXPECT_EQ(flags, asked);
    EXPECT_EQ(stand_in_mode(), CU_CTX_SCHED_YIELD);
  }
  EXPECT_EQ(cuDevicePrimaryCtxSetFlags(0, 3), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuDevicePrimaryCtxSetFlags(-1, 1), CUDA_ERROR_INVALID_DEVICE);
  ASSERT_EQ(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxGetFlags(&flags), CUDA_SUCCESS);
  EXPECT_EQ(flags, 0U);
  EXPECT_TRUE(sleeps_in(wait_for_stream));

  CUstreamAttrValue value{};
  value.syncPolicy = CU_SYNC_POLICY_SPIN;
  ASSERT_EQ(cuStreamSetAttribute(nullptr, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value),
            CUDA_SUCCESS);
  EXPECT_EQ(stand_in_policy(), CU_SYNC_POLICY_YIELD);
  value = {};
  ASSERT_EQ(cuStreamGetAttribute(nullptr, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value),
            CUDA_SUCCESS);
  EXPECT_EQ(value.syncPolicy, CU_SYNC_POLICY_SPIN);
}

TEST_F(Exec, AContextOfTheProgramsOwnSleepsAndOnceDestroyedGivesItsError) {
  CUcontext context{};
  unsigned flags = 0;
  ASSERT_EQ(cuCtxCreate_v4(&context, nullptr, CU_CTX_SCHED_SPIN, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxGetFlags(&flags), CUDA_SUCCESS);
  EXPECT_EQ(flags, CU_CTX_SCHED_SPIN);
  EXPECT_TRUE(sleeps_in(wait_for_stream));
  ASSERT_EQ(cuCtxDestroy(context), CUDA_SUCCESS);
  EXPECT_EQ(wait_for_stream(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

TEST_F(Exec, AFaultIsReportedAndErrnoAndTimerSlackAreLeftAlone) {
  std::thread([] {
    CUfunc_st kernel{5000, true, CUDA_ERROR_ILLEGAL_ADDRESS};
    ASSERT_EQ(prctl(PR_SET_TIMERSLACK, 77'000UL), 0);
    ASSERT_EQ(launch(kernel), CUDA_SUCCESS);
    errno = EDOM;
    EXPECT_EQ(wait_for_stream(), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(prctl(PR_GET_TIMERSLACK), 77'000);
  }).join();
}

TEST_F(Exec, SignalsAreHandledAndDoNotEndAWait) {
  static CUfunc_st gate{0, false};
  static std::atomic<int> handled;
  struct sigaction action{};
  action.sa_handler = [](int) { gate.open = ++handled >= 20; };
  ASSERT_EQ(sigaction(SIGUSR1, &action, nullptr), 0);
  std::atomic<bool> done = false;
  std::thread sender([&, waiter = pthread_self()] {
    for (; !done; std::this_thread::sleep_for(1ms)) {
      pthread_kill(waiter, SIGUSR1);
    }
  });
  EXPECT_EQ(launch(gate), CUDA_SUCCESS);
  EXPECT_EQ(wait_for_stream(), CUDA_SUCCESS);
  EXPECT_GE(handled, 20);
  done = true;
  sender.join();
}

TEST_F(Exec, AForkedChildSleepsAndAProgramMayExitDuringAnotherThreadsWait) {
  EXPECT_TRUE(sleeps_in(wait_for_stream));
  static CUfunc_st gate{0, false};
  EXPECT_EXIT(
      {
        std::thread([] { launch(gate), wait_for_stream(); }).detach();
        std::exit(sleeps_in(wait_for_stream) ? 7 : 1);
      },
      testing::ExitedWithCode(7), "");
}

TEST_F(Exec, ManyThreadsWithManySitesNeverReturnEarlyAndDoNotGrow) {
  const auto round = [] {
    std::array<std::thread, 8> threads;
    for (std::thread& thread : threads) {
      thread = std::thread([] {
        std::array<CUfunc_st, 300> kernels;
        for (std::size_t i = 0; i < 900; ++i) {
          kernels.at(i % 300).microseconds = static_cast<long>(i % 90);
          launch(kernels.at(i % 300));
          EXPECT_EQ(wait_for_stream(), CUDA_SUCCESS);
          EXPECT_EQ(cuStreamQuery(nullptr), CUDA_SUCCESS);
          EXPECT_LT(mallinfo2().uordblks, 3U << 20U);  // Unbounded, the sites would take 8 MiB.
        }
      });
    }
    for (std::thread& thread : threads) {
      thread.join();
    }
    return mallinfo2().uordblks;
  };
  const std::size_t first = round();
  EXPECT_LT(round(), first + 50'000);  // What a thread has learned ends with it.
}

CUresult poll() {
  CUresult status = CUDA_ERROR_NOT_READY;
  while ((status = cuStreamQuery(nullptr)) == CUDA_ERROR_NOT_READY) {
  }
  return status;
}

TEST_F(Exec, AQueryLoopIsLeftAlone) { EXPECT_FALSE(sleeps_in(poll)); }

TEST_F(SlowPolling, ATightLoopSleeps) { EXPECT_TRUE(sleeps_in(poll)); }

// Only a wait proves that the driver yields in waits, which a stream's sleep then gives way to.
TEST_F(LaunchesBlock, ALaunchIsThenAWaitAndNotAFullQueue) {
  CUstreamAttrValue value{};
  value.syncPolicy = CU_SYNC_POLICY_BLOCKING_SYNC;
  const auto policy_when_asked_to_block = [&] {
    cuStreamSetAttribute(nullptr, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value);
    return stand_in_policy();
  };
  EXPECT_EQ(policy_when_asked_to_block(), CU_SYNC_POLICY_BLOCKING_SYNC);
  EXPECT_TRUE(sleeps_in([] { return CUDA_SUCCESS; }));
  EXPECT_EQ(policy_when_asked_to_block(), CU_SYNC_POLICY_YIELD);
}

TEST_F(NoKeys, AProgramThatUsedEveryThreadKeyKeepsItsValuesAndStillSleeps) {
  int value = 0;
  std::vector<pthread_key_t> keys;
  for (pthread_key_t key{}; pthread_key_create(&key, nullptr) == 0; keys.push_back(key)) {
    ASSERT_EQ(pthread_setspecific(key, &value), 0);
  }
  const void* first = pthread_getspecific(0);
  EXPECT_TRUE(sleeps_in(wait_for_stream));
  EXPECT_EQ(pthread_getspecific(0), first);
  for (const pthread_key_t key : keys) {
    ASSERT_EQ(pthread_getspecific(key), &value);
    pthread_key_delete(key);
  }
}

TEST_F(Forced, TheModeHoldsWhateverTheProgramSets) {
  const char* set = std::getenv("SYNCLAB_WAIT");
  const std::string wait = set != nullptr ? set : "";
  const unsigned mode = wait == "blocking" ? 4 : wait == "yield" ? 2 : 1;
  EXPECT_EQ(stand_in_mode(), mode);
  for (const unsigned asked : {0U, 1U, 2U, 4U}) {
    ASSERT_EQ(cuCtxSetFlags(asked), CUDA_SUCCESS);
    EXPECT_EQ(stand_in_mode(), mode);
    ASSERT_EQ(cuEventCreate(nullptr, CU_EVENT_DISABLE_TIMING | asked % 2), CUDA_SUCCESS);
    EXPECT_EQ(stand_in_seen()->event_flags, mode == 4 ? 3U : 2U);
  }
  CUstreamAttrValue value{};
  value.syncPolicy = CU_SYNC_POLICY_AUTO;
  ASSERT_EQ(cuStreamSetAttribute(nullptr, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value),
            CUDA_SUCCESS);
  EXPECT_EQ(stand_in_policy(), mode == 4 ? 4 : mode + 1);

  EXPECT_FALSE(sleeps_in(wait_for_stream));  // The stand-in never sleeps, and nothing else may.
}

}  // namespace
