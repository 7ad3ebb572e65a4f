// What the library declares for itself, held against cuda.h. It passes by compiling.
// NOLINTNEXTLINE(bugprone-reserved-identifier): with it, cuda.h declares every version and flavour.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#include <type_traits>

#include "tools/exec/driver.hpp"

namespace synclab::exec {

template <typename... Arguments>
constexpr bool takes_words(CUresult (*)(Arguments...), std::size_t count) {
  return sizeof...(Arguments) == count &&
         ((std::is_scalar_v<Arguments> && !std::is_floating_point_v<Arguments>) && ...);
}

#define CHECK_ARGUMENTS(name, count, handler) static_assert(takes_words(::name, count), #name);
SYNCLAB_CALLS(CHECK_ARGUMENTS)

static_assert(kSuccess == CUDA_SUCCESS && kNotReady == CUDA_ERROR_NOT_READY);
static_assert(kNotSupported == CUDA_ERROR_NOT_SUPPORTED && kModeBits == CU_CTX_SCHED_MASK);
static_assert(kSpin == CU_CTX_SCHED_SPIN && kYield == CU_CTX_SCHED_YIELD);
static_assert(kBlocking == CU_CTX_SCHED_BLOCKING_SYNC && kBlockingEvent == CU_EVENT_BLOCKING_SYNC);
static_assert(kPolicyAttribute == CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY);
static_assert(kPolicySpin == CU_SYNC_POLICY_SPIN && kPolicyYield == CU_SYNC_POLICY_YIELD);
static_assert(kPolicyBlocking == CU_SYNC_POLICY_BLOCKING_SYNC && sizeof(CUstreamAttrValue) == 64);

}  // namespace synclab::exec
