// These programs print each expectation that fails, and then "ok". They do the same on a GPU.
#pragma once
#include <cstdio>

#define EXPECT(...) \
  if (!(__VA_ARGS__)) printf("line %d: %s\n", __LINE__, #__VA_ARGS__)

inline int finish() {
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  EXPECT(cudaGetLastError() == cudaSuccess);
  printf("ok\n");
  return 0;
}

template <typename T>
T fetch(const T* device) {
  T value;
  EXPECT(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDefault) == cudaSuccess);
  return value;
}
