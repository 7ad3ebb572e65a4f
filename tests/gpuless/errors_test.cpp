// Errors, on either runtime.
#include "contract_fixture.hpp"

namespace harness {
namespace {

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

[[noreturn]] void fault_and_exit(cudaStream_t stream) {
  Word called = 0;
  const Gate gate(stream);
  mix_kernel(stream, nullptr, 1, 0);
  OK(cudaLaunchHostFunc(stream, [](void* word) { *static_cast<Word*>(word) = 1; }, &called));
  gate.open();
  GIVES(cudaErrorIllegalAddress, cudaStreamSynchronize(stream));
  cudaGetLastError();
  GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  HOLDS(called == 0);
  std::_Exit(testing::Test::HasFailure() ? 1 : 0);
}

// It ruins the context, so it runs in a process of its own.
TEST_F(Contract, AFaultSkipsLaterWorkAndNeverClears) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(fault_and_exit(stream), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace harness
