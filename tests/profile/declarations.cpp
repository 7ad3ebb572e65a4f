// Holds tools/profile/cupti.hpp against CUPTI's own headers. It passes by compiling, with 12's or
// 13's.
#include <cupti.h>
#include <nvtx3/nvToolsExt.h>

#include "tools/profile/cupti.hpp"
#include "tools/profile/nvtx.hpp"
#include "tools/profile/roles.hpp"

namespace synclab::profiler {

static_assert(cupti::kSuccess == CUPTI_SUCCESS);
static_assert(cupti::kHasSubscriber == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
static_assert(cupti::kDriverDomain == CUPTI_CB_DOMAIN_DRIVER_API);
static_assert(cupti::kResourceDomain == CUPTI_CB_DOMAIN_RESOURCE);
static_assert(cupti::kModuleLoaded == CUPTI_CBID_RESOURCE_MODULE_LOADED);
static_assert(cupti::kEnter == CUPTI_API_ENTER);
static_assert(cupti::kPageable == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
static_assert(cupti::kForcedFlush == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
static_assert(cupti::kBlockingSync == CU_CTX_SCHED_BLOCKING_SYNC);
static_assert(cupti::kNonBlockingStream == CU_STREAM_NON_BLOCKING);
static_assert(cupti::kInvalidValue == CUDA_ERROR_INVALID_VALUE);
static_assert(cupti::kNotReady == CUDA_ERROR_NOT_READY);
static_assert(cupti::kWrongThread == CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);

static_assert(cupti::kRuntimeDomain == CUPTI_CB_DOMAIN_RUNTIME_API);
static_assert(cupti::kProfilerStart == CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000);
static_assert(cupti::kProfilerStop == CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000);

static_assert(nvtx::kCallbacks == NVTX_ETID_CALLBACKS);
static_assert(nvtx::kCore == NVTX_CB_MODULE_CORE && nvtx::kDomains == NVTX_CB_MODULE_CORE2);
static_assert(nvtx::kStartEx == NVTX_CBID_CORE_RangeStartEx);
static_assert(nvtx::kStartA == NVTX_CBID_CORE_RangeStartA);
static_assert(nvtx::kEnd == NVTX_CBID_CORE_RangeEnd);
static_assert(nvtx::kPushEx == NVTX_CBID_CORE_RangePushEx);
static_assert(nvtx::kPushA == NVTX_CBID_CORE_RangePushA);
static_assert(nvtx::kPushW == NVTX_CBID_CORE_RangePushW);
static_assert(nvtx::kPop == NVTX_CBID_CORE_RangePop);
static_assert(nvtx::kDomainStartEx == NVTX_CBID_CORE2_DomainRangeStartEx);
static_assert(nvtx::kDomainEnd == NVTX_CBID_CORE2_DomainRangeEnd);
static_assert(nvtx::kDomainPushEx == NVTX_CBID_CORE2_DomainRangePushEx);
static_assert(nvtx::kDomainPop == NVTX_CBID_CORE2_DomainRangePop);
static_assert(nvtx::kDomainRegisterA == NVTX_CBID_CORE2_DomainRegisterStringA);
static_assert(nvtx::kMessageType == offsetof(nvtxEventAttributes_t, messageType));
static_assert(nvtx::kMessage == offsetof(nvtxEventAttributes_t, message));
static_assert(nvtx::kAscii == NVTX_MESSAGE_TYPE_ASCII);
static_assert(nvtx::kRegistered == NVTX_MESSAGE_TYPE_REGISTERED);
static_assert(offsetof(nvtx::Callbacks, table_of) ==
              offsetof(NvtxExportTableCallbacks, GetModuleFunctionTable));

#define SAME_PLACE(ours, theirs) \
  static_assert(offsetof(cupti::CallbackData, ours) == offsetof(CUpti_CallbackData, theirs))
SAME_PLACE(site, callbackSite);
SAME_PLACE(arguments, functionParams);
SAME_PLACE(result, functionReturnValue);
SAME_PLACE(context, context);
SAME_PLACE(correlation, correlationId);

template <typename Record>
constexpr bool describes(const cupti::Activity& ours, CUpti_ActivityKind kind) {
  return ours.kind == kind && ours.start == offsetof(Record, start) &&
         ours.end == offsetof(Record, end) && ours.device == offsetof(Record, deviceId) &&
         ours.stream == offsetof(Record, streamId) &&
         ours.correlation == offsetof(Record, correlationId);
}
static_assert(describes<CUpti_ActivityKernel9>(cupti::kKernel,
                                               CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
static_assert(describes<CUpti_ActivityMemcpy5>(cupti::kCopy, CUPTI_ACTIVITY_KIND_MEMCPY));
static_assert(describes<CUpti_ActivityMemcpy6>(cupti::kCopy, CUPTI_ACTIVITY_KIND_MEMCPY));
static_assert(describes<CUpti_ActivityMemset4>(cupti::kMemset, CUPTI_ACTIVITY_KIND_MEMSET));
static_assert((CUPTI_API_VERSION >= cupti::kVersion13) == (CUDA_VERSION >= 13000));
static_assert(cupti::kKernelName == offsetof(CUpti_ActivityKernel9, name));
static_assert(cupti::kCopySource == offsetof(CUpti_ActivityMemcpy6, srcKind));
static_assert(cupti::kCopyTarget == offsetof(CUpti_ActivityMemcpy6, dstKind));
#if CUDA_VERSION >= 13000
static_assert(describes<CUpti_ActivityKernel10>(cupti::kKernel,
                                                CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
static_assert(cupti::kKernelName == offsetof(CUpti_ActivityKernel10, name));
static_assert(describes<CUpti_ActivityGraphTrace2>(cupti::kGraph, CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
static_assert(cupti::kGraphBytes == sizeof(CUpti_ActivityGraphTrace2));
#endif

static_assert(cupti::kCopyBytes == offsetof(cuMemcpyAsync_params, ByteCount));
static_assert(cupti::kCopyBytes == offsetof(cuMemcpyHtoD_v2_params, ByteCount));
static_assert(cupti::kCopyBytes == offsetof(cuMemcpyDtoHAsync_v2_params, ByteCount));
static_assert(cupti::kPrimaryFlags == offsetof(cuDevicePrimaryCtxSetFlags_v2_params, flags));
static_assert(cupti::kStreamFlags == offsetof(cuStreamCreate_params, Flags));
static_assert(cupti::kStreamFlags == offsetof(cuStreamCreateWithPriority_params, flags));
static_assert(offsetof(cuStreamBeginCapture_v2_params, hStream) == 0);
static_assert(offsetof(cuStreamEndCapture_params, hStream) == 0);
static_assert(offsetof(cuStreamDestroy_v2_params, hStream) == 0);
static_assert(offsetof(cuStreamSynchronize_params, hStream) == 0);
static_assert(cupti::kContextFlagsV2 == offsetof(cuCtxCreate_v2_params, flags));
static_assert(cupti::kContextFlagsV3 == offsetof(cuCtxCreate_v3_params, flags));
static_assert(cupti::kContextFlagsV4 == offsetof(cuCtxCreate_v4_params, flags));

static_assert(role_of("cuCtxSynchronize_v2") == Role::sync);
static_assert(role_of("cuMemcpyDtoH_v2_ptds") == Role::copy);
static_assert(role_of("cuMemcpy2DAsync_v2") == Role::async_copy);
static_assert(role_of("cuMemcpyDtoDAsync_v2") == Role::launch);
static_assert(role_of("cuMemFreeHost") == Role::free && role_of("cuMemFreeAsync") == Role::mark);
static_assert(role_of("cuLaunchKernelEx_ptsz") == Role::launch);
static_assert(role_of("cuCtxGetCurrent") == Role::none);
static_assert(has_size("cuMemcpyAsync_ptsz") && !has_size("cuMemcpy2DAsync_v2"));

}  // namespace synclab::profiler
