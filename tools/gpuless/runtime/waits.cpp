#include "waits.hpp"

#include <sched.h>

#include "../checker/unset.hpp"
#include "call_log.hpp"
#include "kernel_output.hpp"

namespace gpuless {
namespace {

cudaSynchronizationPolicy device_policy() {
  switch (device().flags & cudaDeviceScheduleMask) {
    case cudaDeviceScheduleBlockingSync:
      return cudaSyncPolicyBlockingSync;
    case cudaDeviceScheduleYield:
      return cudaSyncPolicyYield;
    case cudaDeviceScheduleSpin:
      return cudaSyncPolicySpin;
    default:
      return cudaSyncPolicyAuto;
  }
}

void learn(const Ops& ops, Promise promise) {
  for (const auto& op : ops) {
    if (promise != Promise::none) {
      self().clock.join(op->clock, promise == Promise::seen ? &current_call().site : nullptr);
    }
  }
  flush_kernel_output();
  if (has_unset_reads() && all_done(everything())) {
    report_unset_reads();
  }
}

}  // namespace

void wait(const Ops& ops, const char* why, Promise promise,
          std::optional<cudaSynchronizationPolicy> chosen) {
  Device& gpu = device();
  note_wait(ops, why, promise);
  const cudaSynchronizationPolicy policy = chosen.value_or(device_policy());
  if (policy == cudaSyncPolicyBlockingSync) {
    gpu.changed.wait(gpu.mutex, [&] { return all_done(ops); });
  } else {
    gpu.mutex.unlock();
    while (!all_done(ops)) {
      if (policy != cudaSyncPolicySpin) {  // Auto spins too, but here the GPU needs a core.
        sched_yield();
      }
    }
    gpu.mutex.lock();
  }
  learn(ops, promise);
  require(gpu.fault == cudaSuccess, gpu.fault);
}

void require_done(const Ops& ops) {
  if (!all_done(ops)) {
    note_not_ready(ops);
    refuse(cudaErrorNotReady);
  }
  note_wait(ops, "", Promise::documented);
  current_call().if_ignored = [before = self().clock] { self().clock = before; };  // It was luck.
  learn(ops, Promise::documented);
}

}  // namespace gpuless
