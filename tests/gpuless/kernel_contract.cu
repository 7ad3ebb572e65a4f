// The part of the contract that needs kernels of its own. Each scenario is a process, since some
// ruin their context. Each prints ok, on a GPU and without one.
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.cuh"

constexpr int kKiB = 1024;

__global__ void add(int* numbers, int amount) { numbers[threadIdx.x] += amount; }
__global__ void times(int* numbers, int factor) { numbers[threadIdx.x] *= factor; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void opted_in() {}
__global__ void not_opted_in() {}

__global__ void with_40_kib(int* numbers) {
  __shared__ volatile int tile[40 * kKiB / sizeof(int)];
  tile[numbers[0]] = 1;
  numbers[1] = tile[numbers[0]];
}

SCENARIO(launch_bounds_limit_a_block) {
  bounded<<<1, 64>>>();
  OK(cudaGetLastError());
  bounded<<<1, 65>>>();
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  cudaFuncAttributes attributes{};
  OK(cudaFuncGetAttributes(&attributes, bounded));
  HOLDS(attributes.maxThreadsPerBlock == 64);
}

SCENARIO(static_and_dynamic_shared_memory_add_up) {
  int* numbers = new_numbers();
  with_40_kib<<<1, 1, 8 * kKiB>>>(numbers);
  OK(cudaGetLastError());
  with_40_kib<<<1, 1, 40 * kKiB>>>(numbers);
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  OK(cudaFuncSetAttribute(with_40_kib, cudaFuncAttributeMaxDynamicSharedMemorySize, 16 * kKiB));
  with_40_kib<<<1, 1, 16 * kKiB>>>(numbers);
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
}

SCENARIO(more_shared_memory_is_allowed_to_one_kernel) {
  OK(cudaFuncSetAttribute(opted_in, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 * kKiB));
  opted_in<<<1, 1, 64 * kKiB>>>();
  OK(cudaGetLastError());
  not_opted_in<<<1, 1, 64 * kKiB>>>();
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
}

__global__ void convert(int* numbers, float large, float negative) {
  numbers[0] = (int)large;
  numbers[1] = (unsigned)negative;
}

SCENARIO(a_kernels_casts_saturate) {
  int* numbers = new_numbers();
  numbers[1] = 1;
  convert<<<1, 1>>>(numbers, 3e9f, -5.f);
  OK(cudaDeviceSynchronize());
  HOLDS(numbers[0] == 2147483647);
  HOLDS(numbers[1] == 0);
}

__device__ int table[4];

SCENARIO(a_device_arrays_name_is_no_pointer_on_the_host, fault symbol_as_pointer) {
  const int ones[4] = {1, 1, 1, 1};
  HOLDS(cudaMemcpy(table, ones, sizeof ones, cudaMemcpyHostToDevice) != cudaSuccess);
  int* address = nullptr;
  OK(cudaGetSymbolAddress((void**)&address, table));
  add<<<1, 4>>>(address, 1);
  OK(cudaDeviceSynchronize());
  int reaches_pageable_memory = 0;
  OK(cudaDeviceGetAttribute(&reaches_pageable_memory, cudaDevAttrPageableMemoryAccess, 0));
  add<<<1, 4>>>(table, 1);
  HOLDS(cudaDeviceSynchronize() != cudaSuccess || reaches_pageable_memory);
}

__global__ void copy_four(float4* to, const float4* from) { *to = *from; }

SCENARIO(a_misaligned_float4_is_an_error, fault misaligned) {
  float* floats = nullptr;
  OK(cudaMalloc(&floats, 256));
  OK(cudaMemset(floats, 0, 256));
  copy_four<<<1, 1>>>((float4*)(floats + 16), (const float4*)(floats + 1));
  GIVES(cudaErrorMisalignedAddress, cudaDeviceSynchronize());
}

// CUDA leaves open whether the call fails or crashes.
SCENARIO(a_stream_does_not_outlive_a_reset) {
  if (fork() == 0) {
    cudaStream_t stream = new_stream();
    OK(cudaDeviceReset());
    _exit(cudaStreamSynchronize(stream) == cudaSuccess ? 1 : 0);
  }
  int status = 0;
  wait(&status);
  HOLDS(status == 0 || WIFSIGNALED(status));
}

SCENARIO(a_kernel_is_launched_by_its_address) {
  int* numbers = new_numbers();
  int amount = 5;
  void* arguments[] = {&numbers, &amount};
  const void* kernel = (const void*)add;
  OK(cudaLaunchKernel(kernel, 1, 2, arguments, 0, nullptr));
  amount = 1;
  OK(cudaLaunchCooperativeKernel(kernel, 1, 1, arguments, 0, nullptr));
  GIVES(cudaErrorCooperativeLaunchTooLarge,
        cudaLaunchCooperativeKernel(kernel, 1'000'000, 1, arguments, 0, nullptr));
  OK(cudaDeviceSynchronize());
  HOLDS(numbers[0] == 6 && numbers[1] == 5);
}

SCENARIO(a_kernel_node_copies_its_arguments) {
  int* numbers = new_numbers();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = add_kernel(graph, nullptr, add, numbers, 2);
  add_kernel(graph, first, times, numbers, 10);
  cudaGraphExec_t executable = instance_of(graph);
  replay(executable);
  HOLDS(numbers[0] == 20);
  cudaKernelNodeParams parameters{};
  OK(cudaGraphKernelNodeGetParams(first, &parameters));
  HOLDS(*(int*)parameters.kernelParams[1] == 2);
  int amount = 3;
  void* arguments[] = {&numbers, &amount};
  parameters.kernelParams = arguments;
  OK(cudaGraphExecKernelNodeSetParams(executable, first, &parameters));
  replay(executable);
  HOLDS(numbers[0] == 230);
}

SCENARIO(a_captured_launch_is_a_node_that_can_be_changed) {
  int* numbers = new_numbers();
  cudaStream_t stream = new_stream();
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, stream>>>(numbers, 7);
  cudaGraph_t graph = end_capture(stream);
  cudaGraphNode_t node = nullptr;
  size_t count = 1;
  OK(cudaGraphGetNodes(graph, &node, &count));
  cudaKernelNodeParams parameters{};
  OK(cudaGraphKernelNodeGetParams(node, &parameters));
  HOLDS(parameters.func == (void*)add);
  parameters.blockDim = 2;
  cudaGraphExec_t executable = instance_of(graph);
  OK(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
  replay(executable);
  HOLDS(numbers[1] == 7);
}

__global__ void dependent_step(int* numbers) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  int& own = numbers[blockIdx.x * blockDim.x + threadIdx.x];
  own = 2 * own + 1;
}

SCENARIO(a_dependent_launch_sees_the_earlier_kernels_results_once_it_has_waited) {
  int major = 0;
  OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  int* numbers = new_numbers();
  cudaStream_t stream = new_stream();
  DependentLaunch launch(2, 32, stream);
  launch.config.numAttrs = major >= 9 ? 1 : 0;
  for (int step = 0; step < 5; ++step) {
    OK(cudaLaunchKernelEx(&launch.config, dependent_step, numbers));
  }
  OK(cudaStreamSynchronize(stream));
  HOLDS(numbers[0] == 31 && numbers[63] == 31);
}

#if CUDART_VERSION >= 12040
__global__ void count_to(int* numbers, int limit, cudaGraphConditionalHandle again) {
  ++numbers[1];
  cudaGraphSetConditional(again, ++numbers[0] % limit != 0);
}

__global__ void choose(int* numbers, cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, numbers[0]);
}

SCENARIO(a_while_node_repeats_its_body_and_each_launch_starts_from_the_default) {
  int* numbers = new_numbers();
  cudaGraph_t graph = new_graph();
  cudaGraphConditionalHandle again;
  OK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  cudaGraph_t body = add_conditional(graph, nullptr, again, cudaGraphCondTypeWhile)[0];
  add_kernel(body, nullptr, count_to, numbers, 10, again);
  cudaGraphExec_t executable = instance_of(graph);
  replay(executable);
  replay(executable);
  HOLDS(numbers[1] == 20);
  cudaGraph_t clone = nullptr;
  HOLDS(cudaGraphClone(&clone, graph) != cudaSuccess);
}
#endif

#if CUDART_VERSION >= 12080
SCENARIO(if_and_switch_nodes_run_one_body_or_none) {
  for (const bool is_if : {true, false}) {
    int* numbers = new_numbers();
    cudaGraph_t graph = new_graph();
    cudaGraphConditionalHandle handle;
    OK(cudaGraphConditionalHandleCreate(&handle, graph));
    cudaGraphNode_t test = add_kernel(graph, nullptr, choose, numbers, handle);
    cudaGraph_t* bodies = add_conditional(graph, test, handle,
                                          is_if ? cudaGraphCondTypeIf : cudaGraphCondTypeSwitch, 2);
    add_kernel(bodies[0], nullptr, add, numbers + 1, 1);
    add_kernel(bodies[1], nullptr, add, numbers + 1, 10);
    cudaGraphExec_t executable = instance_of(graph);
    for (const int value : {0, 1, 1, 2}) {
      numbers[0] = value;
      replay(executable);
    }
    HOLDS(numbers[1] == (is_if ? 13 : 21));
  }
}
#endif
