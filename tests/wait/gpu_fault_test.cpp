#include <synclab/wait.hpp>

#include "tests/common/gpu_fixture.hpp"

namespace lab {
namespace {

TEST_F(Gpu, AFaultingKernelEndsEveryWaitWithItsError) {
  const synclab::Notifier notifier;
  const Stream stream;
  increment_kernel(stream, 100ms, nullptr, nullptr, 1);  // Reads through a null pointer at its end.
  ASSERT_EQ(notifier.mark(stream), cudaSuccess);

  // No CUDA call comes between, so the driver has to notice the fault by itself.
  ASSERT_TRUE(readable(notifier.fd(), 10'000));
  EXPECT_NE(notifier.take().status, cudaSuccess);
  EXPECT_EQ(synclab::Waiter().wait(stream, {.timeout = kWaitLimit}), cudaErrorIllegalAddress);
  EXPECT_NE(notifier.mark(stream), cudaSuccess);
}

}  // namespace
}  // namespace lab
