// Events: a point in a stream that the host or another stream can wait for, and time.
#pragma once

#include "queues.hpp"

// What a cudaEvent_t points to.
struct CUevent_st {
  unsigned flags;
  gpuless::Site site;
  gpuless::Ops marker{};  // Empty until it is recorded.
  gpuless::CapturePoint captured{};
  std::optional<gpuless::Site> reset{};  // The cudaDeviceReset that ended its handle.
  bool polled = false;  // A time was asked of it too early, and the caller was told so.
};

namespace gpuless {

CUevent_st& find_event(cudaEvent_t event);
void record(CUevent_st& event, const std::shared_ptr<Op>& marker);

// What cudaDeviceReset does to events.
void reset_events();

}  // namespace gpuless
