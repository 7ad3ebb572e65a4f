// A node is one piece of work, checked and ready for a stream or a graph.
#pragma once

#include <map>
#include <variant>

#include "../checker/lifetimes.hpp"
#include "queues.hpp"

namespace gpuless {

struct Conditional;  // conditionals.hpp
struct Escape;       // escapes.hpp
using Graph = CUgraph_st;

struct Edge {
  cudaGraphNode_t from;
  bool programmatic = false;  // Then the later kernel may start before the earlier has ended.
};

// A launch's arguments are copied, so `parameters` points into `values`.
struct KernelCall {
  cudaKernelNodeParams parameters{};
  std::vector<std::vector<char>> values;
  std::vector<void*> arguments;
};

struct Node {
  cudaGraphNodeType type;
  Job job;
  // What it was made from. An allocation's or a free's is the address.
  std::variant<std::monostate, std::shared_ptr<const KernelCall>, cudaMemcpy3DParms,
               cudaMemsetParams, cudaHostNodeParams, cudaEvent_t, void*,
               std::shared_ptr<const Conditional>>
      parameters{};
  std::vector<const void*> host_pointers{};  // The host's memory that it will use.
  bool is_dependent_launch = false;

  // The rest is for a node in a graph.
  std::vector<Edge> after{};
  std::vector<std::shared_ptr<Graph>> bodies{};  // A child graph, or a conditional node's.
  std::vector<std::shared_ptr<const Lifetime>> lifetimes{};  // Of what `host_pointers` point to.
  cudaGraphNode_t original = nullptr;                        // In a clone.
  bool enabled = true;
};

// Each refuses the call if CUDA would.
Node kernel_node(const cudaKernelNodeParams& kernel);
Node copy_node(const cudaMemcpy3DParms& copy);
Node memset_node(const cudaMemsetParams& memset);
Node host_node(const cudaHostNodeParams& host);
Node event_node(cudaGraphNodeType type, cudaEvent_t event);
Node allocation_node(void** pointer, std::size_t length, bool of_graph);
Node free_node(void* pointer, bool of_graph);

// A copy of one row.
cudaMemcpy3DParms plain_copy(void* to, const void* from, std::size_t length, cudaMemcpyKind kind);

// Where a call reaches `length` bytes of a __device__ or __constant__ variable.
void* within_symbol(const void* symbol, std::size_t offset, std::size_t length);

// Queues the node's job. A stream that is being captured keeps the node, and the result is null.
std::shared_ptr<Op> submit(Stream& stream, Node node);

}  // namespace gpuless
