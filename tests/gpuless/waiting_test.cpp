// Which waits sleep, on either runtime.
#include "contract_fixture.hpp"

namespace harness {
namespace {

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

}  // namespace
}  // namespace harness
