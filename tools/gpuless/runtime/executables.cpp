#include "executables.hpp"

#include <set>

#include "allocation.hpp"
#include "call_log.hpp"
#include "conditionals.hpp"
#include "errors.hpp"
#include "events.hpp"
#include "graph_launch.hpp"

using namespace gpuless;

// What a cudaGraphExec_t points to.
struct CUgraphExec_st {
  std::shared_ptr<Graph> graph;
  unsigned long long flags = 0;
  Branches branches;
  Ops last_launch;  // Launches of one executable never overlap.
};

namespace {

using Executable = CUgraphExec_st;

auto& executables() { return the<std::map<cudaGraphExec_t, std::shared_ptr<Executable>>>(); }

Executable& find_executable(cudaGraphExec_t handle) {
  require(executables().count(handle) != 0);
  return *handle;
}

Node& find_node_of(cudaGraphExec_t executable, cudaGraphNode_t handle) {
  Node* node = node_in(*find_executable(executable).graph, handle);
  require(node != nullptr);
  return *node;
}

// Of the nodes that could come next, it takes the oldest.
std::vector<cudaGraphNode_t> order_of(const Graph& graph) {
  std::map<cudaGraphNode_t, std::size_t> missing;
  std::map<cudaGraphNode_t, std::vector<cudaGraphNode_t>> followers;
  std::set<cudaGraphNode_t> ready;
  for (const auto& [handle, node] : graph.nodes) {
    missing[handle] = node.after.size();
    for (const Edge& edge : node.after) {
      followers[edge.from].push_back(handle);
    }
    if (node.after.empty()) {
      ready.insert(handle);
    }
  }
  std::vector<cudaGraphNode_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (cudaGraphNode_t follower : followers[order.back()]) {
      if (--missing[follower] == 0) {
        ready.insert(follower);
      }
    }
  }
  if (order.size() != graph.nodes.size()) {
    refuse(cudaErrorInvalidValue, "the graph's edges form a cycle");
  }
  return order;
}

// Gives each node of a frozen graph the work of the one in its place in `by`.
// NOLINTNEXTLINE(misc-no-recursion): graphs nest.
cudaGraphExecUpdateResult take_work(Graph& graph, const Graph& by) {
  if (graph.nodes.size() != by.nodes.size()) {
    return cudaGraphExecUpdateErrorTopologyChanged;
  }
  std::map<cudaGraphNode_t, cudaGraphNode_t> partner;
  for (std::size_t i = 0; i < graph.order.size(); ++i) {
    partner[graph.order[i]] = by.order[i];
    Node& node = graph.nodes.at(graph.order[i]);
    Node other = by.nodes.at(by.order[i]);
    const auto alike = [&](const Edge& mine, const Edge& its) {
      return partner[mine.from] == its.from && mine.programmatic == its.programmatic;
    };
    if (!std::equal(node.after.begin(), node.after.end(), other.after.begin(), other.after.end(),
                    alike)) {
      return cudaGraphExecUpdateErrorTopologyChanged;
    }
    if (node.type != other.type || node.bodies.size() != other.bodies.size()) {
      return cudaGraphExecUpdateErrorNodeTypeChanged;
    }
    for (std::size_t body = 0; body < node.bodies.size(); ++body) {
      if (const auto result = take_work(*node.bodies[body], *other.bodies[body])) {
        return result;
      }
    }
    other.after = node.after;
    other.bodies = node.bodies;
    other.enabled = node.enabled;
    node = std::move(other);
  }
  graph.escapes = by.escapes;
  return cudaGraphExecUpdateSuccess;
}

void expect_host_memory(const Node& node) {
  for (const auto& lifetime : node.lifetimes) {
    if (lifetime->end != 0 && node.enabled) {
      const Task& task = node.job.task;
      report({Severity::fatal,
              "stale_address",
              "A graph uses host memory that is gone",
              {{task.site, std::string(task.name) + " puts its address in the graph"},
               {lifetime->end, "it is freed here, or its function returns"},
               {current_call().site, "the graph is launched here"}},
              "A graph keeps the address, and not the data. Keep the memory until the last launch "
              "has ended."});
    }
  }
}

// Checks all that a launch needs, before any of it is queued.
void prepare_launch(const Executable& executable) {
  const bool frees_first = (executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  each_node(*executable.graph, [&](const Node& node) {
    expect_host_memory(node);
    if (const auto* event = std::get_if<cudaEvent_t>(&node.parameters)) {
      find_event(*event);
    }
    if (node.type == cudaGraphNodeTypeMemAlloc && !frees_first &&
        unfreed_graph_memory().count(std::get<void*>(node.parameters)) != 0) {
      refuse(cudaErrorInvalidValue, "what its last launch allocated has not been freed",
             {{node.job.task.site, "it is allocated here"}});
    }
  });
  each_node(*executable.graph, [&](const Node& node) {
    if (node.type == cudaGraphNodeTypeMemAlloc) {
      unfreed_graph_memory().insert(std::get<void*>(node.parameters));
    } else if (node.type == cudaGraphNodeTypeMemFree) {
      unfreed_graph_memory().erase(std::get<void*>(node.parameters));
    }
  });
}

}  // namespace

namespace gpuless {

// NOLINTNEXTLINE(misc-no-recursion)
std::shared_ptr<Graph> frozen(const Graph& graph) {
  auto copy = std::make_shared<Graph>(graph);
  copy->order = order_of(graph);
  for (auto& entry : copy->nodes) {
    for (auto& body : entry.second.bodies) {
      body = frozen(*body);
    }
  }
  return copy;
}

void update_node(cudaGraphExec_t executable, cudaGraphNode_t handle, Node by) {
  Node& node = find_node_of(executable, handle);
  require(node.type == by.type && conditional_of(node) == nullptr);
  for (auto& body : by.bodies) {
    const auto updated = frozen(*node.bodies[0]);
    require(take_work(*updated, *frozen(*body)) == cudaGraphExecUpdateSuccess);
    body = updated;
  }
  replace_work(node, std::move(by));
}

}  // namespace gpuless

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* handle, cudaGraph_t graph,
                                 unsigned long long flags) {
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) {
    unsupported("a graph that is launched by a kernel");
  }
  return api([&] {
    require(handle != nullptr);
    if (is_single_use(*find_graph(graph)) && !graph->instance.expired()) {
      refuse(cudaErrorNotSupported,
             "a graph that allocates, frees or branches can have only one executable at a time");
    }
    each_node(*graph, check_bodies);
    const auto executable = std::make_shared<Executable>();
    executable->graph = frozen(*graph);
    executable->flags = flags;
    graph->instance = executable;
    *handle = executable.get();
    executables()[*handle] = executable;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters == nullptr) {
    return api([] { refuse(cudaErrorInvalidValue); });
  }
  const cudaError_t error = cudaGraphInstantiate(executable, graph, parameters->flags);
  parameters->errNode_out = nullptr;
  parameters->result_out =
      error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
  return error;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return api([&] {
    require(flags != nullptr);
    *flags = find_executable(executable).flags;
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return api([&] {
    require(info != nullptr);
    *info = {cudaGraphExecUpdateError, nullptr, nullptr};
    const auto updated = frozen(*find_executable(handle).graph);
    info->result = take_work(*updated, *frozen(*find_graph(graph)));
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    handle->graph = updated;
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t handle,
                                    unsigned enabled) {
  return api([&] {
    Node& node = find_node_of(executable, handle);
    require(node.type == cudaGraphNodeTypeKernel || node.type == cudaGraphNodeTypeMemcpy ||
            node.type == cudaGraphNodeTypeMemset);
    node.enabled = enabled != 0;
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* enabled) {
  return api([&] {
    require(enabled != nullptr);
    *enabled = find_node_of(executable, node).enabled ? 1 : 0;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    find_executable(executable);
    find_stream(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t in) {
  return api([&] {
    Executable& executable = find_executable(handle);
    Stream& stream = find_stream(in);
    if (stream.captured.capture) {
      unsupported("cudaGraphLaunch during a capture");
    }
    prepare_launch(executable);
    Job start = job_of_call(default_conditions(*executable.graph));
    start.task.lane = stream.actor.id;
    start.task.graph_launch = current_call().site;
    executable.last_launch = {
        queue_graph(*executable.graph, start, stream, executable.branches, executable.last_launch)};
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&] { require(executables().erase(executable) != 0); });
}
