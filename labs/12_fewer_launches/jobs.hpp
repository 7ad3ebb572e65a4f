// The smallest job there is: the GPU answers a number with the next one.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/clock.hpp"

namespace lab {

// It lives in mapped memory. Each side writes a cache line of its own.
struct Mailbox {
  static constexpr std::uint32_t kQuit = ~0U;
  alignas(64) volatile std::uint32_t question;
  alignas(64) volatile std::uint32_t answer;
};

void job_kernel(cudaStream_t stream, Mailbox* mailbox, std::uint32_t question);

// Stays on the GPU and answers each new question, until kQuit or the deadline.
void resident_kernel(cudaStream_t stream, Mailbox* mailbox, Micros deadline);

}  // namespace lab
