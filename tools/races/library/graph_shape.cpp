#include "graph_shape.hpp"

#include <deque>
#include <queue>
#include <unordered_map>

#include "sites.hpp"

namespace synclab::races {
namespace {

using Node = GraphShape::Node;

std::vector<CUgraphNode> dependencies_of(CUgraphNode node) {
  std::size_t count = 0;
  SYNCLAB_DRIVER(cuGraphNodeGetDependencies)(node, nullptr, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  std::vector<CUgraphEdgeData> edges(count);
  if (count != 0) {
    SYNCLAB_DRIVER(cuGraphNodeGetDependencies)(node, nodes.data(), edges.data(), &count);
  }
  return nodes;
}

const char* kernel_of(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  const char* name = nullptr;
  SYNCLAB_DRIVER(cuGraphKernelNodeGetParams)(node, &launch);
  if (launch.func == nullptr || SYNCLAB_DRIVER(cuFuncGetName)(&name, launch.func) != CUDA_SUCCESS) {
    SYNCLAB_DRIVER(cuKernelGetName)
    (&name, launch.kern != nullptr ? launch.kern : reinterpret_cast<CUkernel>(launch.func));
  }
  return interned(name);
}

// A child graph's node comes after the child's nodes, and those come after its dependencies.
// NOLINTNEXTLINE(misc-no-recursion): graphs nest.
void write_out(CUgraph graph, Site outer, const std::function<Site(CUgraphNode)>& site_of,
               std::vector<Node>& nodes) {
  struct Span {
    std::size_t first, own;
  };
  std::unordered_map<CUgraphNode, Span> spans;
  const std::vector<CUgraphNode> handles = nodes_of(graph);
  for (CUgraphNode handle : handles) {
    Node node{handle, CU_GRAPH_NODE_TYPE_EMPTY, nullptr, outer != 0 ? outer : site_of(handle)};
    SYNCLAB_DRIVER(cuGraphNodeGetType)(handle, &node.type);
    node.kernel = node.type == CU_GRAPH_NODE_TYPE_KERNEL ? kernel_of(handle) : nullptr;
    const std::size_t first = nodes.size();
    if (CUgraph child = nullptr;
        node.type == CU_GRAPH_NODE_TYPE_GRAPH &&
        SYNCLAB_DRIVER(cuGraphChildGraphNodeGetGraph)(handle, &child) == CUDA_SUCCESS) {
      write_out(child, node.site, site_of, nodes);
    }
    for (std::size_t inner = first; inner < nodes.size(); ++inner) {
      node.after.push_back(inner);
    }
    spans[handle] = {first, nodes.size()};
    nodes.push_back(std::move(node));
  }
  for (CUgraphNode handle : handles) {
    const Span span = spans[handle];
    const std::vector<CUgraphNode> dependencies = dependencies_of(handle);
    for (std::size_t index = span.first; index <= span.own; ++index) {
      if (index == span.own || nodes[index].after.empty()) {
        for (CUgraphNode dependency : dependencies) {
          nodes[index].after.push_back(spans[dependency].own);
        }
      }
    }
  }
}

std::vector<std::size_t> in_order(const std::vector<Node>& nodes) {
  std::vector<std::vector<std::size_t>> followers(nodes.size());
  std::vector<std::size_t> waiting_for(nodes.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    waiting_for[index] = nodes[index].after.size();
    for (const std::size_t earlier : nodes[index].after) {
      followers[earlier].push_back(index);
    }
    if (waiting_for[index] == 0) {
      ready.push(index);
    }
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t follower : followers[order.back()]) {
      if (--waiting_for[follower] == 0) {
        ready.push(follower);
      }
    }
  }
  return order;
}

}  // namespace

std::vector<CUgraphNode> nodes_of(CUgraph graph) {
  std::size_t count = 0;
  SYNCLAB_DRIVER(cuGraphGetNodes)(graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count != 0) {
    SYNCLAB_DRIVER(cuGraphGetNodes)(graph, nodes.data(), &count);
  }
  return nodes;
}

GraphShape::GraphShape(CUgraph graph, const std::function<Site(CUgraphNode)>& site_of) {
  write_out(graph, 0, site_of, nodes);
  order = in_order(nodes);
  // A node goes on the first branch whose last node it comes after.
  std::vector<VectorClock> clocks(nodes.size());
  VectorClock ends;
  for (const std::size_t index : order) {
    Node& node = nodes[index];
    for (const std::size_t earlier : node.after) {
      clocks[index].join(clocks[earlier]);
    }
    Lane branch = 0;
    while (clocks[index].of(branch).seen < ends.of(branch).seen) {
      ++branch;
    }
    clocks[index].advance(branch);
    ends.advance(branch);
    node.branch = branch;
    kernels += node.kernel != nullptr ? 1 : 0;
    has_conditions = has_conditions || node.type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
  }
  branches = ends.actors();
}

std::optional<std::vector<std::size_t>> GraphShape::match(const std::vector<Node>& named) const {
  std::unordered_map<CUgraphNode, std::size_t> by_handle;
  std::map<std::pair<CUgraphNodeType, const char*>, std::deque<std::size_t>> by_sort;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    by_handle[nodes[index].handle] = index;
    by_sort[{nodes[index].type, nodes[index].kernel}].push_back(index);
  }
  const bool are_originals = std::all_of(named.begin(), named.end(), [&](const Node& node) {
    return by_handle.count(node.handle) != 0 && nodes[by_handle[node.handle]].type == node.type;
  });
  if (has_conditions || (!are_originals && !std::is_sorted(order.begin(), order.end()))) {
    return std::nullopt;
  }
  std::vector<std::size_t> matched;
  for (const Node& node : named) {
    auto& alike = by_sort[{node.type, node.kernel}];
    if (alike.empty() && !are_originals) {
      return std::nullopt;
    }
    matched.push_back(are_originals ? by_handle[node.handle] : alike.front());
    if (!are_originals) {
      alike.pop_front();
    }
  }
  // If a node was disabled, those that are like it cannot be told apart.
  const bool is_ambiguous =
      !are_originals && std::any_of(named.begin(), named.end(), [&](const Node& node) {
        return !by_sort[{node.type, node.kernel}].empty();
      });
  return is_ambiguous ? std::nullopt : std::optional(matched);
}

}  // namespace synclab::races
