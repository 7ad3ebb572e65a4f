// The calls of the census. None of them is given the busy stream, so none has a reason to wait
// for it. Whatever takes a stream here takes the default one.
//
// Everything is static, because two files include this one with different default streams.
#pragma once

#include "experiments.hpp"
#include "kernels.hpp"

namespace lab {

// Large enough that the driver asks the OS for it, and does not carve it out of a block it has.
static constexpr std::size_t kAllocation = 4 * MiB;
static constexpr std::size_t kCopy = 4 * KiB;

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static const cudaStream_t kDefaultStream = cudaStreamPerThread;
#else
static const cudaStream_t kDefaultStream = cudaStreamLegacy;
#endif

// Adds two suspects: the call that makes a resource, and the call that releases it.
template <typename Handle, typename Make, typename Release>
static void add_pair(std::vector<Suspect>& list, const char* make_name, Make make,
                     const char* release_name, Release release) {
  list.push_back({make_name, [=](Attempt& attempt) {
                    Handle handle{};
                    attempt.behind_gate([&] { make(handle); });
                    release(handle);
                  }});
  list.push_back({release_name, [=](Attempt& attempt) {
                    Handle handle{};
                    make(handle);
                    attempt.behind_gate([&] { release(handle); });
                  }});
}

// Adds a call that works on a device buffer and on one other.
template <typename Call>
static void add_transfer(std::vector<Suspect>& list, const char* name, Memory other_end,
                         Call call) {
  list.push_back({name, [=](Attempt& attempt) {
                    const Buffer device(Memory::device, kCopy);
                    const Buffer other(other_end, kCopy);
                    attempt.behind_gate([&] { call(device.data(), other.data()); });
                  }});
}

static void add_resources(std::vector<Suspect>& list) {
  struct Pages {
    Buffer buffer{Memory::pageable, kAllocation};
  };
  add_pair<void*>(
      list, "cudaMalloc", [](void*& memory) { CUDA_CHECK(cudaMalloc(&memory, kAllocation)); },
      "cudaFree", [](void* memory) { CUDA_CHECK(cudaFree(memory)); });
  add_pair<void*>(
      list, "cudaMallocHost",
      [](void*& memory) { CUDA_CHECK(cudaMallocHost(&memory, kAllocation)); }, "cudaFreeHost",
      [](void* memory) { CUDA_CHECK(cudaFreeHost(memory)); });
  add_pair<void*>(
      list, "cudaMallocAsync",
      [](void*& memory) { CUDA_CHECK(cudaMallocAsync(&memory, kAllocation, nullptr)); },
      "cudaFreeAsync", [](void* memory) { CUDA_CHECK(cudaFreeAsync(memory, nullptr)); });
  add_pair<Pages>(
      list, "cudaHostRegister",
      [](Pages& pages) { CUDA_CHECK(cudaHostRegister(pages.buffer.data(), kAllocation, 0)); },
      "cudaHostUnregister",
      [](Pages& pages) { CUDA_CHECK(cudaHostUnregister(pages.buffer.data())); });
  add_pair<cudaStream_t>(
      list, "cudaStreamCreate", [](cudaStream_t& stream) { CUDA_CHECK(cudaStreamCreate(&stream)); },
      "cudaStreamDestroy", [](cudaStream_t stream) { CUDA_CHECK(cudaStreamDestroy(stream)); });
  add_pair<cudaEvent_t>(
      list, "cudaEventCreate", [](cudaEvent_t& event) { CUDA_CHECK(cudaEventCreate(&event)); },
      "cudaEventDestroy", [](cudaEvent_t event) { CUDA_CHECK(cudaEventDestroy(event)); });
}

static void add_transfers(std::vector<Suspect>& list) {
  add_transfer(list, "cudaMemset", Memory::device,
               [](void* device, void*) { CUDA_CHECK(cudaMemset(device, 0, kCopy)); });
  add_transfer(list, "cudaMemset_pinned", Memory::pinned,
               [](void*, void* host) { CUDA_CHECK(cudaMemset(host, 0, kCopy)); });
  add_transfer(list, "cudaMemsetAsync", Memory::device,
               [](void* device, void*) { CUDA_CHECK(cudaMemsetAsync(device, 0, kCopy)); });
  add_transfer(list, "cudaMemcpy_to_host", Memory::pageable, [](void* device, void* host) {
    CUDA_CHECK(cudaMemcpy(host, device, kCopy, cudaMemcpyDeviceToHost));
  });
  add_transfer(list, "cudaMemcpy_to_device", Memory::pageable, [](void* device, void* host) {
    CUDA_CHECK(cudaMemcpy(device, host, kCopy, cudaMemcpyHostToDevice));
  });
  add_transfer(list, "cudaMemcpy_on_device", Memory::device, [](void* device, void* other) {
    CUDA_CHECK(cudaMemcpy(other, device, kCopy, cudaMemcpyDeviceToDevice));
  });
  const auto async_to_host = [](void* device, void* host) {
    CUDA_CHECK(cudaMemcpyAsync(host, device, kCopy, cudaMemcpyDeviceToHost));
  };
  add_transfer(list, "cudaMemcpyAsync_to_pageable", Memory::pageable, async_to_host);
  add_transfer(list, "cudaMemcpyAsync_to_pinned", Memory::pinned, async_to_host);
}

static std::vector<Suspect> suspects() {
  std::vector<Suspect> list;
  const auto add = [&](const char* name, void (*call)()) {
    list.push_back({name, [=](Attempt& attempt) { attempt.behind_gate(call); }});
  };
  add_resources(list);
  add_transfers(list);
  add("first_launch", [] { unloaded_kernel(kDefaultStream); });
  list.back().once_a_process = true;
  list.push_back({"loaded_module_launch", [](Attempt& attempt) {
                    unloaded_kernel(kDefaultStream);
                    CUDA_CHECK(cudaDeviceSynchronize());
                    attempt.behind_gate([] { sibling_kernel(kDefaultStream); });
                  }});
  list.back().once_a_process = true;
  add("later_launch", [] { empty_kernel(kDefaultStream); });
  add("cudaStreamSynchronize", [] { CUDA_CHECK(cudaStreamSynchronize(nullptr)); });
  add("cudaDeviceSynchronize", [] { CUDA_CHECK(cudaDeviceSynchronize()); });  // The control.
  return list;
}

}  // namespace lab
