#include <cuda_runtime.h>

#include "common/timer.cuh"
#include "jobs.hpp"

namespace lab {
namespace {

__global__ void job(Mailbox* mailbox, std::uint32_t question) { mailbox->answer = question + 1; }

__global__ void resident(Mailbox* mailbox, std::uint64_t deadline_ns) {
  const std::uint64_t begin = timer_ns();
  for (std::uint32_t last = Mailbox::kQuit; timer_ns() - begin < deadline_ns;) {
    const std::uint32_t question = mailbox->question;
    if (question == Mailbox::kQuit) {
      return;
    }
    if (question != last) {
      mailbox->answer = question + 1;
      last = question;
    }
  }
}

}  // namespace

void job_kernel(cudaStream_t stream, Mailbox* mailbox, std::uint32_t question) {
  job<<<1, 1, 0, stream>>>(mailbox, question);
  CUDA_CHECK(cudaGetLastError());
}

void resident_kernel(cudaStream_t stream, Mailbox* mailbox, Micros deadline) {
  resident<<<1, 1, 0, stream>>>(mailbox, to_ns(deadline));
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace lab
