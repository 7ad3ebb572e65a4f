// The model of a GPU. One lock guards it all: api() takes that lock for a CUDA call, and the
// functions of this folder are called inside api() unless they say otherwise.
//
// A call that queues work makes a Node (nodes.hpp), and submits it to a stream. A stream that is
// being captured adds the node to a graph (capture.hpp). Any other queues the node's job, for the
// host thread that stands for the stream (queues.hpp). Each job carries a vector clock, from which
// ../checker tells whether two accesses are ordered. The host learns of finished work only through
// waits.hpp.
#pragma once

#include <cuda_runtime_api.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>

#include "../checker/actor.hpp"
#include "../checker/problems.hpp"

static_assert(CUDART_VERSION >= 12000,
              "The GPU-less runtime needs the headers of CUDA 12 or later.");

namespace gpuless {

struct Device {
  std::mutex mutex;
  std::condition_variable_any changed;  // Work has been queued, or has ended.
  cudaError_t fault = cudaSuccess;      // A kernel's. Every later call returns it.
  unsigned flags = cudaDeviceScheduleAuto;
};

inline Device& device() { return the<Device>(); }

// Runs the body of a CUDA call, and returns and remembers its error.
cudaError_t api(const std::function<void()>& body, const char* name = __builtin_FUNCTION());

// Runs `body` under the lock, whatever the device's state. It is no call of the user's.
void inspect(const std::function<void()>& body);

// Ends the body with `error`.
[[noreturn]] void refuse(cudaError_t error);

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) {
    refuse(error);
  }
}

// Gives a value through one of a call's pointers.
template <typename T, typename Value>
cudaError_t answer(T* place, Value value, const char* name = __builtin_FUNCTION()) {
  return api(
      [&] {
        require(place != nullptr);
        *place = value;
      },
      name);
}

// The same within a call, for a pointer that may be null.
template <typename T, typename Value>
void answer_if_asked(T* place, Value value) {
  if (place != nullptr) {
    *place = value;
  }
}

// A fault at the line of the call that is being made.
Problem fault_of_call(const char* kind, std::string title, std::string what, std::string fix,
                      const Buffer& buffer = {});

}  // namespace gpuless
