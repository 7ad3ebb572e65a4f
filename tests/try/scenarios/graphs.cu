// Faults of captures and graphs. The report must name each marked line, and `fixed` mends them.
#include <vector>

#include "../../gpuless/scenarios.cuh"

__global__ void add_one(int* numbers) { ++numbers[0]; }
__global__ void assign(int* to, int* from) { *to = *from; }

int* device_numbers() {
  int* numbers = nullptr;
  OK(cudaMalloc(&numbers, 64));
  OK(cudaMemset(numbers, 0, 64));
  OK(cudaDeviceSynchronize());
  return numbers;
}

SCENARIO(a_launch_escapes_after_the_node_that_feeds_it, fault escaped_capture) {
  int* numbers = device_numbers();
  cudaStream_t stream = new_stream();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);          // HERE
  add_one<<<1, 1, 0, stream>>>(numbers);                                // HERE
  assign<<<1, 1, 0, fixed ? stream : nullptr>>>(numbers + 1, numbers);  // HERE
  replay(instance_of(end_capture(stream)));
}

SCENARIO(a_download_escapes, fault escaped_capture) {
  int *numbers = device_numbers(), *host = new_numbers();
  cudaStream_t stream = new_stream();
  cudaStream_t in = fixed ? stream : nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_one<<<1, 1, 0, stream>>>(numbers);                          // HERE
  cudaMemcpyAsync(host, numbers, 4, cudaMemcpyDeviceToHost, in);  // HERE
  cudaGraph_t clone = nullptr;
  OK(cudaGraphClone(&clone, end_capture(stream)));
  replay(instance_of(clone));
}

SCENARIO(a_launch_goes_to_a_stream_that_was_never_forked, fault escaped_capture) {
  int* numbers = device_numbers();
  cudaStream_t stream = new_stream(), side = new_stream();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_one<<<1, 1, 0, stream>>>(numbers);           // HERE
  if (fixed) add_one<<<1, 1, 0, side>>>(numbers);  // The same step, run now and captured for later.
  if (!fixed) assign<<<1, 1, 0, side>>>(numbers + 1, numbers);  // HERE
  replay(instance_of(end_capture(stream)));
}

SCENARIO(a_memset_escapes_before_the_node_that_needs_it, warning escaped_capture) {
  int* numbers = device_numbers();
  cudaStream_t stream = new_stream();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(numbers + (fixed ? 1 : 0), 0, 4);  // HERE
  add_one<<<1, 1, 0, stream>>>(numbers);             // HERE
  replay(instance_of(end_capture(stream)));
}

void upload_local(int* to, cudaStream_t stream) {
  static int lasting[2];
  int local[2] = {1, 2};
  cudaMemcpyAsync(to, fixed ? lasting : local, 8, cudaMemcpyHostToDevice, stream);
}

SCENARIO(a_captured_copy_reads_a_frame_that_is_gone, fault stale_address) {
  int* numbers = device_numbers();
  cudaStream_t stream = new_stream();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  upload_local(numbers, stream);
  cudaGraphLaunch(instance_of(end_capture(stream)), stream);  // HERE
  OK(cudaDeviceSynchronize());
}

SCENARIO(a_copy_nodes_target_moves_as_its_vector_grows, fault stale_address) {
  int* numbers = device_numbers();
  std::vector<int> results(4);
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  const cudaMemcpyKind down = cudaMemcpyDeviceToHost;
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, results.data(), numbers, 16, down);  // HERE
  cudaGraphExec_t executable = instance_of(graph);
  replay(executable);
  if (!fixed) results.resize(4000);  // HERE
  replay(executable);
}

SCENARIO(a_host_node_frees_its_data_and_runs_again, fault stale_address) {
  cudaStream_t stream = new_stream();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaLaunchHostFunc(stream, [](void* data) { delete (int*)data; }, new int);  // HERE
  cudaGraphExec_t executable = instance_of(end_capture(stream));
  replay(executable);
  if (!fixed) replay(executable);
}

SCENARIO(an_ignored_sync_breaks_a_capture, fault broken_capture) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);  // HERE
  if (!fixed) cudaDeviceSynchronize();                          // HERE
  cudaStreamEndCapture(stream, &graph);
}

SCENARIO(a_checked_sync_of_another_stream_ends_the_program, fault broken_capture) {
  cudaStream_t stream = new_stream(), other = new_stream();
  const auto mode = fixed ? cudaStreamCaptureModeRelaxed : cudaStreamCaptureModeGlobal;
  OK(cudaStreamBeginCapture(stream, mode));  // HERE
  OK(cudaStreamSynchronize(other));          // HERE
  end_capture(stream);
}

SCENARIO(a_program_that_recovers_from_a_broken_capture_is_warned, warning broken_capture) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));  // HERE
  HOLDS(fixed || cudaStreamSynchronize(stream) != cudaSuccess);     // HERE
  HOLDS(fixed == (cudaStreamEndCapture(stream, &graph) == cudaSuccess));
}

SCENARIO(a_launch_with_no_stream_breaks_the_capture_of_a_blocking_one, fault broken_capture) {
  int* numbers = device_numbers();
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreate(&stream));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);  // HERE
  add_one<<<1, 1, 0, fixed ? stream : nullptr>>>(numbers);      // HERE
  end_capture(stream);
}

SCENARIO(a_graph_allocates_again_what_it_never_freed, fault unchecked_error) {
  cudaStream_t stream = new_stream();
  void* memory = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&memory, 64, stream);  // HERE
  if (fixed) cudaFreeAsync(memory, stream);
  cudaGraphExec_t executable = instance_of(end_capture(stream));
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, stream);  // HERE
  OK(cudaDeviceSynchronize());
}

SCENARIO(a_node_has_no_edge_from_a_child_graph, fault race) {
  int* numbers = device_numbers();
  cudaGraph_t graph = new_graph(), child = new_graph();
  add_kernel(child, add_kernel(child, nullptr, add_one, numbers + 2), add_one, numbers);
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  add_kernel(graph, fixed ? node : nullptr, assign, numbers + 1, numbers);
  cudaGraphLaunch(instance_of(graph), nullptr);  // HERE
  OK(cudaDeviceSynchronize());
}

SCENARIO(an_event_node_covers_only_what_leads_to_it, fault race) {
  int* numbers = new_numbers();
  cudaEvent_t event = new_event();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t kernel = add_kernel(graph, nullptr, add_one, numbers), record = nullptr;
  OK(cudaGraphAddEventRecordNode(&record, graph, &kernel, fixed ? 1 : 0, event));
  cudaGraphLaunch(instance_of(graph), new_stream());  // HERE
  OK(cudaEventSynchronize(event));
  ++numbers[0];  // HERE
  OK(cudaDeviceSynchronize());
}

#if CUDART_VERSION >= 12040
__global__ void set_condition(cudaGraphConditionalHandle handle, unsigned value) {
  cudaGraphSetConditional(handle, value);
}

SCENARIO(a_conditional_node_has_no_edge_from_its_test, fault race) {
  cudaGraph_t graph = new_graph();
  cudaGraphConditionalHandle handle;
  OK(cudaGraphConditionalHandleCreate(&handle, graph));
  cudaGraphNode_t test = add_kernel(graph, nullptr, set_condition, handle, 1U);
  cudaGraph_t body = add_conditional(graph, fixed ? test : nullptr, handle, cudaGraphCondTypeIf)[0];
  add_kernel(body, nullptr, add_one, device_numbers());
  cudaGraphLaunch(instance_of(graph), nullptr);  // HERE
  OK(cudaDeviceSynchronize());
}

SCENARIO(a_loops_body_races_with_a_node_beside_the_loop, fault race) {
  int* numbers = device_numbers();
  cudaGraph_t graph = new_graph();
  cudaGraphConditionalHandle again;
  OK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNode_t other = add_kernel(graph, nullptr, add_one, numbers);
  cudaGraph_t body =
      add_conditional(graph, fixed ? other : nullptr, again, cudaGraphCondTypeWhile)[0];
  add_kernel(body, nullptr, add_one, numbers);
  add_kernel(body, nullptr, set_condition, again, 0U);
  cudaGraphLaunch(instance_of(graph), nullptr);  // HERE
  OK(cudaDeviceSynchronize());
}
#endif
