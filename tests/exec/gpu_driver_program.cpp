// An ordinary program of the driver's API, with no runtime. It prints how each of its waits waited.
#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>

#include "how_it_waits.hpp"

namespace {

// Spins for 40 million cycles.
constexpr const char* kSpin = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .entry spin() {
  .reg .u64 end, now;
  .reg .pred is_early;
  mov.u64 end, %clock64;
  add.u64 end, end, 40000000;
again:
  mov.u64 now, %clock64;
  setp.lt.u64 is_early, now, end;
  @is_early bra again;
  ret;
})";

void check(CUresult result) {
  if (result != CUDA_SUCCESS) {
    std::fprintf(stderr, "CUDA failed with %d\n", result);
    std::exit(1);
  }
}

}  // namespace

int main() {
  alarm(100);
  CUdevice device{};
  CUcontext context{};
  CUmodule module{};
  CUfunction spin{};
  CUevent event{};
  CUdeviceptr buffer{};
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
#if CUDA_VERSION >= 13000
  check(cuCtxCreate(&context, nullptr, CU_CTX_SCHED_SPIN, device));
#else
  check(cuCtxCreate(&context, CU_CTX_SCHED_SPIN, device));
#endif
  check(cuModuleLoadData(&module, kSpin));
  check(cuModuleGetFunction(&spin, module, "spin"));
  check(cuEventCreate(&event, CU_EVENT_DEFAULT));
  check(cuMemAlloc(&buffer, sizeof(int)));

  const auto behind_a_kernel = [&](const char* what, const std::function<CUresult()>& call) {
    check(cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    check(cuEventRecord(event, nullptr));
    say_how_it_waits(what, [&] { check(call()); });
  };
  int value = 0;
  behind_a_kernel("stream", [] { return cuStreamSynchronize(nullptr); });
  behind_a_kernel("context", [] { return cuCtxSynchronize(); });
  behind_a_kernel("event", [&] { return cuEventSynchronize(event); });
  behind_a_kernel("copy", [&] { return cuMemcpyDtoH(&value, buffer, sizeof value); });
  behind_a_kernel("free", [&] { return cuMemFree(buffer); });
  check(cuCtxDestroy(context));
}
