#include <set>

#include "checks.hpp"
#include "task.hpp"

namespace harness {

const Exercise kExercise{"03_pageable_copy", "01_memcpy"};

void run_checks() {
  cudaStream_t stream = streams()[0];
  const std::size_t count = random_odd_size();
  Word* device = device_words(count);
  Download download{};
  const Action answer = [&] { download = start_download(device, count, stream); };
  std::set<const Word*> still_pinned;
  const Action release = [&] {
    if (download.host == nullptr || download.release == nullptr) {
      fail("values", "Your function returned a null pointer, for the words or for their release.");
    }
    download.release(download.host);
    cudaPointerAttributes memory{};
    CUDA_CHECK(cudaPointerGetAttributes(&memory, download.host));
    if (memory.type == cudaMemoryTypeHost) {
      still_pinned.insert(download.host);
    }
  };
  const int patience = rehearse([&] {
    Call(answer).finish();
    Call(release).finish();
  });

  const bool waited = late_twice(patience, [&](int looks) {
    const Word first = random_word();
    const Gate earlier_work(stream);
    fill_kernel(stream, device, count, first);
    Call call(answer);
    const bool late = call.stays(looks);
    sleep_ms(20);  // A copy that is in another stream may overtake the kernel.
    if (!late && download.host != nullptr) {
      earlier_work.open();
      CUDA_CHECK(cudaStreamSynchronize(stream));
      caller_reads(download.host, count * sizeof(Word));
    }
    call.finish();
    expect_words(download.host, count, [&](std::size_t i) { return first + i; });
    Call(release).finish();
    return late;
  });
  if (waited) {
    fail("returns",
         "Your function did not return until the kernel ahead of the copy had ended, so its caller "
         "could do nothing in the meantime.");
  }

  // An answer may keep a few buffers to use again.
  constexpr std::size_t kCalls = 5;
  for (std::size_t call = 0; call < kCalls; ++call) {
    Call(answer).finish();
    Call(release).finish();
  }
  if (still_pinned.size() > kCalls) {
    fail("release", "Each call pinned new memory, which was still pinned after its release.");
  }
}

}  // namespace harness
