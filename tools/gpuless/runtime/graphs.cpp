#include "graphs.hpp"

#include "conditionals.hpp"
#include "errors.hpp"

using namespace gpuless;

namespace {

struct Graphs {
  std::map<cudaGraph_t, std::weak_ptr<Graph>> named;
  std::map<cudaGraph_t, std::shared_ptr<Graph>> owned;
  std::uintptr_t nodes_made = 0;
};

struct Link {
  cudaGraphNode_t from;
  cudaGraphNode_t to;
  bool programmatic;
};

Graph& graph_of(cudaGraphNode_t node) {
  for (const auto& [handle, graph] : the<Graphs>().named) {
    if (!graph.expired() && handle->nodes.count(node) != 0) {
      return *handle;
    }
  }
  refuse(cudaErrorInvalidValue);
}

bool has_memory_nodes(const Graph& graph) {
  return std::any_of(graph.nodes.begin(), graph.nodes.end(), [](const auto& entry) {
    return entry.second.type == cudaGraphNodeTypeMemAlloc ||
           entry.second.type == cudaGraphNodeTypeMemFree;
  });
}

auto edge_from(cudaGraphNode_t node) {
  return [node](const Edge& edge) { return edge.from == node; };
}

void add_edge(const Graph& graph, Node& to, Edge edge) {
  require(std::none_of(to.after.begin(), to.after.end(), edge_from(edge.from)));
  require(!edge.programmatic || (to.type == cudaGraphNodeTypeKernel &&
                                 graph.nodes.at(edge.from).type == cudaGraphNodeTypeKernel));
  to.after.push_back(edge);
}

bool remove_edge(Node& to, cudaGraphNode_t from) {
  const auto edge = std::find_if(to.after.begin(), to.after.end(), edge_from(from));
  const bool found = edge != to.after.end();
  if (found) {
    to.after.erase(edge);
  }
  return found;
}

// The graph's edges. With `from` or `to`, only those at that node.
std::vector<Link> links_of(const Graph& graph, cudaGraphNode_t from, cudaGraphNode_t to) {
  std::vector<Link> links;
  for (const auto& [handle, node] : graph.nodes) {
    for (const Edge& edge : node.after) {
      if ((from == nullptr || from == edge.from) && (to == nullptr || to == handle)) {
        links.push_back({edge.from, handle, edge.programmatic});
      }
    }
  }
  return links;
}

// With no array, a query only counts. Else it fills `count` places, the spare ones with null.
void answer_links(const std::vector<Link>& links, cudaGraphNode_t* from, cudaGraphNode_t* to,
                  cudaGraphEdgeData* data, std::size_t* count) {
  require(count != nullptr);
  const bool filled = from != nullptr || to != nullptr;
  for (std::size_t i = 0; filled && i < *count; ++i) {
    const Link link = i < links.size() ? links[i] : Link{};
#if CUDART_VERSION >= 12030
    require(data != nullptr || !link.programmatic, cudaErrorLossyQuery);
#endif
    const unsigned char kind = link.programmatic ? 1 : 0;
    answer_if_asked(from != nullptr ? from + i : nullptr, link.from);
    answer_if_asked(to != nullptr ? to + i : nullptr, link.to);
    answer_if_asked(data != nullptr ? data + i : nullptr, cudaGraphEdgeData{kind, 0, kind, {}});
  }
  *count = filled ? std::min(*count, links.size()) : links.size();
}

void answer_nodes(cudaGraph_t graph, bool only_roots, cudaGraphNode_t* nodes, std::size_t* count) {
  std::vector<Link> found;
  for (const auto& [handle, node] : find_graph(graph)->nodes) {
    if (!only_roots || node.after.empty()) {
      found.push_back({handle, nullptr, false});
    }
  }
  answer_links(found, nodes, nullptr, nullptr, count);
}

void follow_host_memory(Node& node) {
  node.lifetimes.clear();
  for (const void* pointer : node.host_pointers) {
    node.lifetimes.push_back(follow_lifetime(address_of(pointer)));
  }
}

cudaGraphNode_t take_number() {
  cudaGraphNode_t number = next_node();
  ++the<Graphs>().nodes_made;
  return number;
}

}  // namespace

namespace gpuless {

std::shared_ptr<Graph> new_graph() {
  auto graph = std::make_shared<Graph>();
  the<Graphs>().named[graph.get()] = graph;
  return graph;
}

std::shared_ptr<Graph> find_graph(cudaGraph_t handle) {
  const auto found = the<Graphs>().named.find(handle);
  require(found != the<Graphs>().named.end() && !found->second.expired());
  return found->second.lock();
}

cudaGraph_t hand_over(const std::shared_ptr<Graph>& graph) {
  the<Graphs>().owned[graph.get()] = graph;
  return graph.get();
}

// NOLINTNEXTLINE(misc-no-recursion): graphs nest.
std::shared_ptr<Graph> clone_of(const Graph& graph) {
  if (is_single_use(graph)) {
    refuse(cudaErrorNotSupported, "a graph that allocates, frees or branches cannot be copied");
  }
  std::map<cudaGraphNode_t, cudaGraphNode_t> numbers;
  for (const auto& entry : graph.nodes) {
    numbers[entry.first] = take_number();
  }
  auto clone = new_graph();
  clone->escapes = graph.escapes;
  for (auto [handle, node] : graph.nodes) {
    node.original = handle;
    for (Edge& edge : node.after) {
      edge.from = numbers[edge.from];
    }
    for (auto& body : node.bodies) {
      body = clone_of(*body);
    }
    clone->nodes.emplace(numbers[handle], std::move(node));
  }
  return clone;
}

// NOLINTNEXTLINE(misc-no-recursion)
Node* node_in(Graph& graph, cudaGraphNode_t handle) {
  if (const auto found = graph.nodes.find(handle); found != graph.nodes.end()) {
    return &found->second;
  }
  for (auto& entry : graph.nodes) {
    for (const auto& body : entry.second.bodies) {
      if (Node* node = node_in(*body, handle)) {
        return node;
      }
    }
  }
  return nullptr;
}

Node& find_node(cudaGraphNode_t handle) { return graph_of(handle).nodes.at(handle); }

cudaGraphNode_t next_node() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<cudaGraphNode_t>((the<Graphs>().nodes_made + 1) * alignof(void*));
}

std::vector<Edge> edges_from(const Graph& graph, const cudaGraphNode_t* nodes,
                             const cudaGraphEdgeData* data, std::size_t count) {
  require(nodes != nullptr || count == 0);
  std::vector<Edge> edges;
  for (std::size_t i = 0; i < count; ++i) {
    require(graph.nodes.count(nodes[i]) != 0);
    if (data != nullptr && data[i].from_port != data[i].type) {
      unsupported("an edge from a kernel's launch-completion port");
    }
    edges.push_back({nodes[i], data != nullptr && data[i].type != 0});
  }
  return edges;
}

cudaGraphNode_t add_node(Graph& graph, Node node, const std::vector<Edge>& after) {
  for (const Edge& edge : after) {
    add_edge(graph, node, edge);
  }
  follow_host_memory(node);
  return graph.nodes.emplace(take_number(), std::move(node)).first->first;
}

void replace_work(Node& node, Node by) {
  require(by.type == node.type);
  by.after = node.after;
  by.original = node.original;
  by.enabled = node.enabled;
  follow_host_memory(by);
  node = std::move(by);
}

// NOLINTNEXTLINE(misc-no-recursion)
void each_node(const Graph& graph, const std::function<void(const Node&)>& visit) {
  for (const auto& entry : graph.nodes) {
    visit(entry.second);
    for (const auto& body : entry.second.bodies) {
      each_node(*body, visit);
    }
  }
}

bool is_single_use(const Graph& graph) {
  return has_memory_nodes(graph) ||
         std::any_of(graph.nodes.begin(), graph.nodes.end(),
                     [](const auto& entry) { return conditional_of(entry.second) != nullptr; });
}

}  // namespace gpuless

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api([&] {
    require(graph != nullptr && flags == 0);
    *graph = hand_over(new_graph());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] {
    require(the<Graphs>().owned.erase(graph) != 0);
    the<Graphs>().named.erase(graph);
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&] {
    require(clone != nullptr);
    *clone = hand_over(clone_of(*find_graph(graph)));
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return api([&] {
    require(found != nullptr && original != nullptr);
    for (const auto& [handle, node] : find_graph(clone)->nodes) {
      if (node.original == original) {
        *found = handle;
        return;
      }
    }
    refuse(cudaErrorInvalidValue);
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return api([&] {
    Graph& graph = graph_of(node);
    require(!has_memory_nodes(graph));
    graph.nodes.erase(node);
    for (auto& entry : graph.nodes) {
      remove_edge(entry.second, node);
    }
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return api([&] { answer_nodes(graph, false, nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return api([&] { answer_nodes(graph, true, nodes, count); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                     std::size_t count) {
  return api([&] {
    Graph& graph = *find_graph(handle);
    edges_from(graph, to, nullptr, count);
    for (const Edge& edge : edges_from(graph, from, data, count)) {
      require(edge.from != *to);
      add_edge(graph, graph.nodes.at(*to++), edge);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                        std::size_t count) {
  return api([&] {
    Graph& graph = *find_graph(handle);
    require(!has_memory_nodes(graph));
    edges_from(graph, to, nullptr, count);
    for (const Edge& edge : edges_from(graph, from, data, count)) {
      require(remove_edge(graph.nodes.at(*to++), edge.from));
    }
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              cudaGraphEdgeData* data, std::size_t* count) {
  return api(
      [&] { answer_links(links_of(*find_graph(graph), nullptr, nullptr), from, to, data, count); });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* from,
                                         cudaGraphEdgeData* data, std::size_t* count) {
  return api(
      [&] { answer_links(links_of(graph_of(node), nullptr, node), from, nullptr, data, count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* to,
                                           cudaGraphEdgeData* data, std::size_t* count) {
  return api(
      [&] { answer_links(links_of(graph_of(node), node, nullptr), nullptr, to, data, count); });
}

// In CUDA 12 these take no data for the edges.
#if CUDART_VERSION < 13000
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, std::size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}
cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, std::size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}
cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              std::size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}
cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* from,
                                         std::size_t* count) {
  return cudaGraphNodeGetDependencies(node, from, nullptr, count);
}
cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* to,
                                           std::size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, to, nullptr, count);
}
#endif
