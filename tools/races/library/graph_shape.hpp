// A graph's nodes and edges, with its child graphs written out.
#pragma once

#include <functional>
#include <optional>

#include "driver.hpp"

namespace synclab::races {

struct GraphShape {
  struct Node {
    CUgraphNode handle;
    CUgraphNodeType type;
    const char* kernel;  // Interned. Null for other types.
    Site site;
    std::vector<std::size_t> after{};
    std::size_t branch = 0;  // Those of one branch follow each other.
  };

  // `site_of` gives 0 for a node that it does not know.
  GraphShape(CUgraph graph, const std::function<Site(CUgraphNode)>& site_of);

  // The node for each of those that a launch named, or nothing if any cannot be told. Once the
  // graph is destroyed, a launch names copies of its nodes, in the order in which they were made.
  [[nodiscard]] std::optional<std::vector<std::size_t>> match(const std::vector<Node>& named) const;

  std::vector<Node> nodes;
  std::vector<std::size_t> order;  // Each comes after those that it depends on.
  std::size_t branches = 0;
  unsigned kernels = 0;
  bool has_conditions = false;  // Their bodies cannot be read.
};

std::vector<CUgraphNode> nodes_of(CUgraph graph);

}  // namespace synclab::races
