#include "contract_fixture.hpp"

namespace harness {

void expect(bool holds, const char* what, const char* file, int line) {
  if (!holds) {
    ADD_FAILURE_AT(file, line) << what;
  }
}

void expect_status(cudaError_t status, cudaError_t wanted, const char* call, const char* file,
                   int line) {
  if (status != wanted) {
    ADD_FAILURE_AT(file, line) << call << " gave " << cudaGetErrorName(status) << ", not "
                               << cudaGetErrorName(wanted);
  }
}

bool waits_for(cudaStream_t busy, const CudaCall& call, int looks) {
  const Gate gate(busy);
  return Call([&] { OK(call()); }).stays(looks);
}

bool ignores(cudaStream_t busy, const CudaCall& call) { return !waits_for(busy, call, kAmple); }

bool sleeps_behind(cudaStream_t busy, const CudaCall& call) {
  const Gate gate(busy);
  Call watched([&] { OK(call()); });
  watched.stays(5);
  const bool slept = watched.sleeps(11);
  HOLDS(!watched.returned());
  return slept;
}

bool counts_from(const Word* words, Word first) {
  for (std::size_t i = 0; i < kWords; ++i) {
    if (words[i] != first + i) {
      return false;
    }
  }
  return true;
}

void Contract::SetUp() {
  static const cudaError_t kOpened = open_device();
  if (kOpened != cudaSuccess) {
    GTEST_SKIP() << "no usable GPU: " << cudaGetErrorString(kOpened);
  }
  static Word* const kDevice = device_words(kWords);
  static Word* const kPinned = pinned_words(kWords);
  device = kDevice;
  pinned = kPinned;
  seed_inputs(6);
  OK(cudaSetDeviceFlags(cudaDeviceScheduleAuto));
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(cudaStreamCreate(&blocking));
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&stop));
  // Whatever the driver loads for a first copy or memset, it loads before any gate closes.
  OK(cudaMemset(device, 0, kBytes));
  OK(cudaMemcpy(device, device + 1, sizeof(Word), cudaMemcpyDeviceToDevice));
  OK(cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(pinned, device, kBytes, cudaMemcpyDeviceToHost));
}

void Contract::TearDown() {
  if (device != nullptr) {
    open_every_gate();
    cudaDeviceSynchronize();
    cudaStreamDestroy(stream);
    cudaStreamDestroy(blocking);
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    cudaGetLastError();
  }
}

}  // namespace harness
