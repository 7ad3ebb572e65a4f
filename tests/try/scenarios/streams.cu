// Faults of copies, timers and launches. The report must name each marked line, and `fixed` mends
// them.
#include "../../gpuless/scenarios.cuh"

__global__ void add_one(int* numbers) { ++numbers[blockIdx.x * blockDim.x + threadIdx.x]; }
__global__ void __launch_bounds__(32) bounded() {}
__global__ void say() { printf("%d", 1); }

SCENARIO(a_pageable_download_is_no_wait_for_its_stream, fault race) {
  int *pinned = new_numbers(), *device = nullptr, local = 0;
  cudaStream_t stream = new_stream();
  OK(cudaMalloc(&device, 4));
  OK(cudaMemsetAsync(device, 0, 4, stream));
  add_one<<<1, 1, 0, stream>>>(pinned);  // HERE
  cudaMemcpyAsync(&local, device, 4, cudaMemcpyDeviceToHost, stream);
  if (fixed) cudaStreamSynchronize(stream);
  ++pinned[0];  // HERE
  cudaStreamSynchronize(stream);
}

SCENARIO(events_are_in_another_stream_than_their_kernel, warning wrong_timer) {
  int* numbers = new_numbers();
  cudaStream_t stream = new_stream();
  cudaEvent_t start = new_event(), stop = new_event();
  cudaEventRecord(start);
  add_one<<<1, 1, 0, stream>>>(numbers);  // HERE
  cudaMemsetAsync(numbers + 1, 0, 4);
  if (fixed) cudaStreamSynchronize(stream);
  cudaEventRecord(stop);  // HERE
  cudaDeviceSynchronize();
  float ms = 0;
  cudaEventElapsedTime(&ms, start, stop);  // HERE
}

SCENARIO(events_time_a_copy_while_another_stream_computes, warning wrong_timer) {
  int* numbers = new_numbers();
  cudaStream_t timed = new_stream(), other = new_stream();
  cudaEvent_t start = new_event(), stop = new_event();
  cudaEventRecord(start, timed);
  add_one<<<1, 1, 0, other>>>(numbers);  // HERE
  if (fixed) cudaMemsetAsync(numbers + 1, 0, 4, timed);
  cudaEventRecord(stop, timed);  // HERE
  cudaDeviceSynchronize();
  float ms = 0;
  cudaEventElapsedTime(&ms, start, stop);
}

SCENARIO(a_timer_starts_in_another_stream, fault race) {
  cudaStream_t stream = new_stream();
  cudaEvent_t start = new_event(), stop = new_event();
  cudaEventRecord(start, fixed ? stream : new_stream());  // HERE
  cudaEventRecord(stop, stream);
  cudaEventSynchronize(stop);
  float ms = 0;
  cudaEventElapsedTime(&ms, start, stop);  // HERE
}

SCENARIO(an_event_was_never_recorded, warning wrong_timer) {
  cudaEvent_t start = nullptr, stop = new_event();
  cudaEventCreate(&start);  // HERE
  if (fixed) cudaEventRecord(start);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float ms = 0;
  HOLDS(fixed == (cudaEventElapsedTime(&ms, start, stop) == cudaSuccess));  // HERE
}

SCENARIO(a_stream_is_used_after_a_reset, fault unchecked_error) {
  cudaStream_t stream = new_stream();
  cudaDeviceReset();  // HERE
  if (fixed) stream = new_stream();
  bounded<<<1, 1, 0, stream>>>();  // HERE
}

SCENARIO(a_program_fails_for_a_launch_that_it_checked, fault refused_call) {
  bounded<<<1, fixed ? 32 : 64>>>();  // HERE
  OK(cudaGetLastError());
}

SCENARIO(a_host_function_calls_cuda, fault call_in_host_function) {
  const cudaHostFn_t ask = [](void*) {
    if (!fixed) cudaStreamQuery(nullptr);  // HERE
  };
  cudaLaunchHostFunc(nullptr, ask, nullptr);  // HERE
  cudaDeviceSynchronize();
}

SCENARIO(nothing_waits_for_what_a_kernel_prints, warning lost_output) {
  if (!fixed) say<<<1, 1>>>();  // HERE
}

__device__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// Only its last thread can be early.
__global__ void read_early(const int* from, int* to, bool early) {
  const bool is_last = blockIdx.x == gridDim.x - 1 && threadIdx.x == blockDim.x - 1;
  const int seen = early && is_last ? from[0] : 0;
  wait_for_earlier_kernels();
  to[blockIdx.x * blockDim.x + threadIdx.x] = seen + from[0];
}

__global__ void let_the_next_start(bool waits_first) {
  if (waits_first) wait_for_earlier_kernels();
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  wait_for_earlier_kernels();
}

SCENARIO(a_dependent_launch_reads_before_it_waits, fault race) {
  int *from = new_numbers(), *to = new_numbers();
  const DependentLaunch launch(2, 32, new_stream());
  add_one<<<1, 1, 0, launch.config.stream>>>(from);                  // HERE
  cudaLaunchKernelEx(&launch.config, read_early, from, to, !fixed);  // HERE
  cudaDeviceSynchronize();
}

SCENARIO(a_captured_dependent_launch_reads_before_it_waits, fault race) {
  int *from = new_numbers(), *to = new_numbers();
  const DependentLaunch launch(2, 32, new_stream());
  cudaStreamBeginCapture(launch.config.stream, cudaStreamCaptureModeGlobal);
  add_one<<<1, 1, 0, launch.config.stream>>>(from);                  // HERE
  cudaLaunchKernelEx(&launch.config, read_early, from, to, !fixed);  // HERE
  replay(instance_of(end_capture(launch.config.stream)));
}

SCENARIO(an_early_trigger_lets_a_kernel_overlap_the_one_before_last, fault race) {
  int *from = new_numbers(), *to = new_numbers();
  const DependentLaunch launch(2, 32, new_stream());
  add_one<<<1, 1, 0, launch.config.stream>>>(from);  // HERE
  cudaLaunchKernelEx(&launch.config, let_the_next_start, fixed);
  cudaLaunchKernelEx(&launch.config, read_early, from, to, true);  // HERE
  cudaDeviceSynchronize();
}

#if CUDART_VERSION >= 13000
cudaMemcpyAttributes with_order(cudaMemcpySrcAccessOrder order) {
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = order;
  return attributes;
}

int* device_numbers() {
  int* numbers = nullptr;
  OK(cudaMalloc(&numbers, 64));
  return numbers;
}

SCENARIO(a_copy_of_a_batch_needs_another, fault race) {
  int *host = new_numbers(), *device = device_numbers();
  int* to[] = {device, fixed ? device + 1 : host + 1};
  int* from[] = {host, fixed ? host : device};
  size_t sizes[] = {4, 4};
  const auto attributes = with_order(cudaMemcpySrcAccessOrderStream);
  cudaMemcpyBatchAsync(to, (const int**)from, sizes, 2, attributes, new_stream());  // HERE
  cudaDeviceSynchronize();
}

SCENARIO(a_batchs_source_is_changed_after_the_call, fault race) {
  int source = 1, *to = device_numbers();
  const int* from = &source;
  size_t size = 4;
  const auto order = fixed ? cudaMemcpySrcAccessOrderDuringApiCall : cudaMemcpySrcAccessOrderAny;
  cudaMemcpyBatchAsync(&to, &from, &size, 1, with_order(order), new_stream());  // HERE
  source = 2;                                                                   // HERE
  cudaDeviceSynchronize();
  cudaMemcpy(&source, to, 4, cudaMemcpyDeviceToHost);
  HOLDS(source == 1);
}

SCENARIO(a_batch_may_read_its_source_out_of_turn, fault race) {
  int *source = new_numbers(), *to = device_numbers();
  const int* from = source;
  size_t size = 4;
  cudaStream_t stream = new_stream();
  const auto order = fixed ? cudaMemcpySrcAccessOrderStream : cudaMemcpySrcAccessOrderAny;
  add_one<<<1, 1, 0, stream>>>(source);                                   // HERE
  cudaMemcpyBatchAsync(&to, &from, &size, 1, with_order(order), stream);  // HERE
  cudaDeviceSynchronize();
}
#endif
