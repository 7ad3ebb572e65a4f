// What the programs of this folder share. Each is faulty, and right with -DFIXED.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdio>
#include <numeric>
#include <vector>

namespace cg = cooperative_groups;

template <typename T = int>
T* unset(int count) {
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  return device;
}

template <typename T = int>
T* zeros(int count) {
  T* device = unset<T>(count);
  cudaMemset(device, 0, count * sizeof(T));
  return device;
}

// first, first + step, and so on.
template <typename T = int>
T* series(int count, T first = 1, T step = 1) {
  std::vector<T> host(count);
  for (int i = 0; i < count; ++i) host[i] = first + i * step;
  T* device = unset<T>(count);
  cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

inline int expect(long long found, long long expected) {
  std::printf("%lld %s\n", found, found == expected ? "ok" : "bad");
  return 0;
}

template <typename T>
int expect_sum(const T* device, int count, long long expected) {
  std::vector<T> host(count);
  cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost);
  return expect(std::accumulate(host.begin(), host.end(), 0.0), expected);
}
