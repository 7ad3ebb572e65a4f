// What the exercises and `synclab try` rely on a CUDA runtime to do. The same objects are linked
// with the real runtime and with the GPU-less one.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "checks.hpp"

// Each notes a failure and goes on. They are plain calls into another file, because GoogleTest's
// own macros make clang-tidy take a minute over these tests.
#define HOLDS(...) expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define GIVES(wanted, call) expect_status((call), (wanted), #call, __FILE__, __LINE__)
#define OK(call) GIVES(cudaSuccess, call)

namespace harness {

void expect(bool holds, const char* what, const char* file, int line);
void expect_status(cudaError_t status, cudaError_t wanted, const char* call, const char* file,
                   int line);

inline constexpr std::size_t kWords = 1024;
inline constexpr std::size_t kBytes = kWords * sizeof(Word);
inline constexpr int kAmple = 1000;  // Looks, for what is expected to happen.
inline constexpr int kBrief = 15;    // For what is expected not to.

using CudaCall = std::function<cudaError_t()>;

// Each makes the call while a gate holds the stream `busy`.
bool waits_for(cudaStream_t busy, const CudaCall& call, int looks = kBrief);
bool ignores(cudaStream_t busy, const CudaCall& call);
bool sleeps_behind(cudaStream_t busy, const CudaCall& call);

bool counts_from(const Word* words, Word first);

// Each test has a non-blocking stream, a blocking one, two events and memory of each kind.
class Contract : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  cudaError_t download(Word* host, cudaStream_t in) const {
    return cudaMemcpyAsync(host, device, kBytes, cudaMemcpyDeviceToHost, in);
  }
  cudaError_t upload(const Word* host, cudaStream_t in) const {
    return cudaMemcpyAsync(device, host, kBytes, cudaMemcpyHostToDevice, in);
  }
  // Launches a kernel in a stream, and waits for it there.
  [[nodiscard]] CudaCall kernel_in(cudaStream_t in) const {
    return [this, in] {
      fill_kernel(in, device, kWords, 0);
      return cudaStreamSynchronize(in);
    };
  }

  cudaStream_t stream = nullptr;
  cudaStream_t blocking = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  Word* device = nullptr;
  Word* pinned = nullptr;
  std::vector<Word> pageable = std::vector<Word>(kWords);
};

}  // namespace harness
