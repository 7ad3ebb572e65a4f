// The calls that add each type of node to a graph, and that read and change its parameters.
#include "conditionals.hpp"
#include "executables.hpp"

using namespace gpuless;

namespace {

using Handle = cudaGraphNode_t;
using MakeNode = std::function<Node()>;

template <typename T>
const T& given(const T* parameters) {
  require(parameters != nullptr);
  return *parameters;
}

cudaError_t add(Handle* made, cudaGraph_t handle, const Handle* after, std::size_t count,
                const MakeNode& make, const cudaGraphEdgeData* data = nullptr,
                const char* name = __builtin_FUNCTION()) {
  return api(
      [&] {
        require(made != nullptr);
        Graph& graph = *find_graph(handle);
        const std::vector<Edge> edges = edges_from(graph, after, data, count);
        *made = add_node(graph, make(), edges);
      },
      name);
}

cudaError_t set(Handle node, const MakeNode& make, const char* name = __builtin_FUNCTION()) {
  return api([&] { replace_work(find_node(node), make()); }, name);
}

cudaError_t set(cudaGraphExec_t executable, Handle node, const MakeNode& make,
                const char* name = __builtin_FUNCTION()) {
  return api([&] { update_node(executable, node, make()); }, name);
}

template <typename T>
const T& parameters_of(Handle handle, cudaGraphNodeType type) {
  const Node& node = find_node(handle);
  require(node.type == type);
  return std::get<T>(node.parameters);
}

template <typename T>
cudaError_t get(Handle node, cudaGraphNodeType type, T* place,
                const char* name = __builtin_FUNCTION()) {
  return api(
      [&] {
        require(place != nullptr);
        *place = parameters_of<T>(node, type);
      },
      name);
}

Node empty_node() { return {cudaGraphNodeTypeEmpty, job_of_call()}; }

Node child_node(cudaGraph_t child) {
  Node node{cudaGraphNodeTypeGraph, job_of_call()};
  node.bodies = {clone_of(*find_graph(child))};
  return node;
}

Node record_node(cudaEvent_t event) { return event_node(cudaGraphNodeTypeEventRecord, event); }
Node wait_node(cudaEvent_t event) { return event_node(cudaGraphNodeTypeWaitEvent, event); }

#if CUDART_VERSION >= 12020
Node any_node(cudaGraphNodeParams* given_parameters) {
  require(given_parameters != nullptr);
  cudaGraphNodeParams& all = *given_parameters;
  switch (all.type) {
    case cudaGraphNodeTypeKernel:
      return kernel_node({all.kernel.func, all.kernel.gridDim, all.kernel.blockDim,
                          all.kernel.sharedMemBytes, all.kernel.kernelParams, all.kernel.extra});
    case cudaGraphNodeTypeMemcpy:
      return copy_node(all.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return memset_node({all.memset.dst, all.memset.pitch, all.memset.value,
                          all.memset.elementSize, all.memset.width, all.memset.height});
    case cudaGraphNodeTypeHost:
      return host_node({all.host.fn, all.host.userData});
    case cudaGraphNodeTypeGraph:
      if (is_single_use(*find_graph(all.graph.graph))) {
        unsupported("a child graph that allocates, frees or branches");
      }
      return child_node(all.graph.graph);
    case cudaGraphNodeTypeEmpty:
      return empty_node();
    case cudaGraphNodeTypeWaitEvent:
      return wait_node(all.eventWait.event);
    case cudaGraphNodeTypeEventRecord:
      return record_node(all.eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
      return allocation_node(&all.alloc.dptr, all.alloc.bytesize, true);
    case cudaGraphNodeTypeMemFree:
      return free_node(all.free.dptr, true);
#if CUDART_VERSION >= 12030
    case cudaGraphNodeTypeConditional:
      return conditional_node(all.conditional);
#endif
    default:
      unsupported("a graph's node for an external semaphore");
  }
}
#endif

}  // namespace

// Three calls for each type: one adds a node, one changes it, and one changes it in an executable.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ADD_AND_SET(Type, Setter, Parameter, make)                                           \
  cudaError_t cudaGraphAdd##Type##Node(Handle* made, cudaGraph_t graph, const Handle* after, \
                                       std::size_t count, Parameter parameter) {             \
    return add(made, graph, after, count, [&] { return make; });                             \
  }                                                                                          \
  cudaError_t cudaGraph##Type##Node##Setter(Handle node, Parameter parameter) {              \
    return set(node, [&] { return make; });                                                  \
  }                                                                                          \
  cudaError_t cudaGraphExec##Type##Node##Setter(cudaGraphExec_t executable, Handle node,     \
                                                Parameter parameter) {                       \
    return set(executable, node, [&] { return make; });                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

ADD_AND_SET(Kernel, SetParams, const cudaKernelNodeParams*, kernel_node(given(parameter)))
ADD_AND_SET(Memcpy, SetParams, const cudaMemcpy3DParms*, copy_node(given(parameter)))
ADD_AND_SET(Memset, SetParams, const cudaMemsetParams*, memset_node(given(parameter)))
ADD_AND_SET(Host, SetParams, const cudaHostNodeParams*, host_node(given(parameter)))
ADD_AND_SET(EventRecord, SetEvent, cudaEvent_t, record_node(parameter))
ADD_AND_SET(EventWait, SetEvent, cudaEvent_t, wait_node(parameter))

cudaError_t cudaGraphKernelNodeGetParams(Handle node, cudaKernelNodeParams* kernel) {
  return api([&] {
    require(kernel != nullptr);
    using Call = std::shared_ptr<const KernelCall>;
    *kernel = parameters_of<Call>(node, cudaGraphNodeTypeKernel)->parameters;
  });
}
cudaError_t cudaGraphMemcpyNodeGetParams(Handle node, cudaMemcpy3DParms* copy) {
  return get(node, cudaGraphNodeTypeMemcpy, copy);
}
cudaError_t cudaGraphMemsetNodeGetParams(Handle node, cudaMemsetParams* memset) {
  return get(node, cudaGraphNodeTypeMemset, memset);
}
cudaError_t cudaGraphHostNodeGetParams(Handle node, cudaHostNodeParams* host) {
  return get(node, cudaGraphNodeTypeHost, host);
}
cudaError_t cudaGraphEventRecordNodeGetEvent(Handle node, cudaEvent_t* event) {
  return get(node, cudaGraphNodeTypeEventRecord, event);
}
cudaError_t cudaGraphEventWaitNodeGetEvent(Handle node, cudaEvent_t* event) {
  return get(node, cudaGraphNodeTypeWaitEvent, event);
}

cudaError_t cudaGraphNodeGetType(Handle node, cudaGraphNodeType* type) {
  return api([&] {
    require(type != nullptr);
    *type = find_node(node).type;
  });
}

cudaError_t cudaGraphAddMemcpyNode1D(Handle* made, cudaGraph_t graph, const Handle* after,
                                     std::size_t count, void* to, const void* from,
                                     std::size_t length, cudaMemcpyKind kind) {
  return add(made, graph, after, count,
             [&] { return copy_node(plain_copy(to, from, length, kind)); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(Handle node, void* to, const void* from,
                                           std::size_t length, cudaMemcpyKind kind) {
  return set(node, [&] { return copy_node(plain_copy(to, from, length, kind)); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, Handle node, void* to,
                                               const void* from, std::size_t length,
                                               cudaMemcpyKind kind) {
  return set(executable, node, [&] { return copy_node(plain_copy(to, from, length, kind)); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(Handle* made, cudaGraph_t graph, const Handle* after,
                                           std::size_t count, const void* symbol, const void* from,
                                           std::size_t length, std::size_t offset,
                                           cudaMemcpyKind kind) {
  return add(made, graph, after, count, [&] {
    return copy_node(plain_copy(within_symbol(symbol, offset, length), from, length, kind));
  });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(Handle* made, cudaGraph_t graph, const Handle* after,
                                             std::size_t count, void* to, const void* symbol,
                                             std::size_t length, std::size_t offset,
                                             cudaMemcpyKind kind) {
  return add(made, graph, after, count, [&] {
    return copy_node(plain_copy(to, within_symbol(symbol, offset, length), length, kind));
  });
}

cudaError_t cudaGraphAddEmptyNode(Handle* made, cudaGraph_t graph, const Handle* after,
                                  std::size_t count) {
  return add(made, graph, after, count, empty_node);
}

cudaError_t cudaGraphAddChildGraphNode(Handle* made, cudaGraph_t graph, const Handle* after,
                                       std::size_t count, cudaGraph_t child) {
  return add(made, graph, after, count, [&] { return child_node(child); });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(Handle node, cudaGraph_t* child) {
  return api([&] {
    require(child != nullptr && find_node(node).type == cudaGraphNodeTypeGraph);
    *child = find_node(node).bodies[0].get();
  });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, Handle node,
                                                 cudaGraph_t child) {
  return set(executable, node, [&] { return child_node(child); });
}

cudaError_t cudaGraphAddMemAllocNode(Handle* made, cudaGraph_t graph, const Handle* after,
                                     std::size_t count, cudaMemAllocNodeParams* memory) {
  return add(made, graph, after, count, [&] {
    const std::size_t length = given(memory).bytesize;
    return allocation_node(&memory->dptr, length, true);
  });
}

cudaError_t cudaGraphAddMemFreeNode(Handle* made, cudaGraph_t graph, const Handle* after,
                                    std::size_t count, void* pointer) {
  return add(made, graph, after, count, [&] { return free_node(pointer, true); });
}

#if CUDART_VERSION >= 12020
cudaError_t cudaGraphAddNode(Handle* made, cudaGraph_t graph, const Handle* after,
                             const cudaGraphEdgeData* data, std::size_t count,
                             cudaGraphNodeParams* parameters) {
  return add(made, graph, after, count, [&] { return any_node(parameters); }, data);
}

#if CUDART_VERSION < 13000
cudaError_t cudaGraphAddNode(Handle* made, cudaGraph_t graph, const Handle* after,
                             std::size_t count, cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(made, graph, after, nullptr, count, parameters);
}
#endif

cudaError_t cudaGraphNodeSetParams(Handle node, cudaGraphNodeParams* parameters) {
  return set(node, [&] { return any_node(parameters); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, Handle node,
                                       cudaGraphNodeParams* parameters) {
  return set(executable, node, [&] { return any_node(parameters); });
}
#endif
