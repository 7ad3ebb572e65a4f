// Programs that do not end in time. Each is slow, or hangs.
#include <unistd.h>

#include <atomic>

#include "../../gpuless/scenarios.cuh"

__global__ void iterate(double* result, long long steps) {
  double value = 0;
  for (long long step = 0; step < steps; ++step) value = value * 0.5 + 1;
  if (value < 0) *result = value;
}

__global__ void poll(volatile int* flag) {
  for (long long tries = 0; *flag == 0; ++tries) {
  }
}

SCENARIO(a_kernel_has_many_blocks, inconclusive slow) {
  iterate<<<1'000'000'000, 32>>>(nullptr, 1000);  // HERE
  cudaDeviceSynchronize();                        // HERE
}

SCENARIO(one_thread_computes_in_its_own_variables, inconclusive slow) {
  iterate<<<1, 1>>>(nullptr, 1LL << 60);  // HERE
  cudaDeviceSynchronize();
}

SCENARIO(the_host_computes, inconclusive slow) {
  long long sum = 0;
  for (long long step = 0; step < 1LL << 60; ++step) sum += std::rand() % 2;
  HOLDS(sum != 0);
}

SCENARIO(a_kernel_polls_a_flag_that_nobody_sets, fault hang) {
  poll<<<1, 64>>>(new_numbers());  // HERE
  cudaDeviceSynchronize();         // HERE
}

SCENARIO(the_host_counts_its_queries_of_such_a_kernel, fault hang) {
  poll<<<1, 1>>>(new_numbers());                                                       // HERE
  for (long long tries = 0; cudaStreamQuery(nullptr) == cudaErrorNotReady; ++tries) {  // HERE
  }
}

SCENARIO(the_host_spins_on_an_atomic, fault hang) {
  for (std::atomic<bool> done = false; !done;) {
  }
}

SCENARIO(the_host_sleeps_in_a_loop, fault hang) {
  while (true) usleep(1000);
}
