// How the host waits for work, or asks about it, and what it knows afterwards.
#pragma once

#include "queues.hpp"

namespace gpuless {

using synclab::Promise;

// Waits without the lock. `why` ends the sentence "It waits". With no policy, the device's mode
// decides.
void wait(const Ops& ops, const char* why, Promise promise = Promise::documented,
          std::optional<cudaSynchronizationPolicy> chosen = std::nullopt);

// A query: it is not ready, or else the caller now knows that they are done.
void require_done(const Ops& ops);

}  // namespace gpuless
