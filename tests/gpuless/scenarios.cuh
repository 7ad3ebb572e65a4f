// Many small programs in one, which is compiled once. The first argument names the one to run. With
// a second, `fixed` is true.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

struct Scenario {
  Scenario(const char* its_name, void (*its_body)()) : name(its_name), body(its_body), next(last) {
    last = this;
  }
  static inline const Scenario* last = nullptr;
  const char* name;
  void (*body)();
  const Scenario* next;
};

// tests/programs.py reads the further arguments: what must be reported.
#define SCENARIO(name, ...)                       \
  void name();                                    \
  const Scenario scenario_of_##name(#name, name); \
  void name()

#define HOLDS(...) expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define GIVES(wanted, call) expect_status((call), (wanted), __LINE__)
#define OK(call) GIVES(cudaSuccess, call)

// CUDA 13 added an argument to the calls on edges.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

inline bool fixed = false;

inline void expect(bool holds, const char* what, int line) {
  if (!holds) {
    std::printf("line %d: %s\n", line, what);
    std::exit(1);
  }
}

inline void expect_status(cudaError_t status, cudaError_t wanted, int line) {
  expect(status == wanted, cudaGetErrorName(status), line);
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreate(&event));
  return event;
}

// 64 zeros, which both sides can reach.
inline int* new_numbers() {
  int* numbers = nullptr;
  OK(cudaMallocHost(&numbers, 64 * sizeof(int)));
  std::memset(numbers, 0, 64 * sizeof(int));
  return numbers;
}

inline cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

inline cudaGraph_t end_capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

inline cudaGraphExec_t instance_of(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

inline void replay(cudaGraphExec_t executable) {
  OK(cudaDeviceSynchronize());
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
}

// Its kernel may start before the one ahead of it has ended.
struct DependentLaunch {
  DependentLaunch(unsigned blocks, unsigned threads, cudaStream_t stream)
      : config{blocks, threads, 0, stream, &attribute, 1} {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t config;
};

#if CUDART_VERSION >= 12040
// Adds a conditional node after `after`, if that is given, and returns its bodies.
inline cudaGraph_t* add_conditional(cudaGraph_t graph, cudaGraphNode_t after,
                                    cudaGraphConditionalHandle handle,
                                    cudaGraphConditionalNodeType type, unsigned bodies = 1) {
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  parameters.conditional.handle = handle;
  parameters.conditional.type = type;
  parameters.conditional.size = bodies;
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddNode(&node, graph, &after, NO_EDGE_DATA after != nullptr, &parameters));
  return parameters.conditional.phGraph_out;
}
#endif

// Adds a node of one thread after `after`, if that is given.
template <typename... Parameters>
cudaGraphNode_t add_kernel(cudaGraph_t graph, cudaGraphNode_t after, void (*kernel)(Parameters...),
                           Parameters... values) {
  void* arguments[] = {&values...};
  const cudaKernelNodeParams parameters{(void*)kernel, 1, 1, 0, arguments, nullptr};
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &parameters));
  return node;
}

int main(int count, char** arguments) {
  fixed = count > 2;
  for (const Scenario* one = Scenario::last; count > 1 && one != nullptr; one = one->next) {
    if (std::strcmp(one->name, arguments[1]) == 0) {
      one->body();
      std::puts("ok");
      return 0;
    }
  }
  return 77;  // This version of CUDA lacks what it needs.
}
