#include "conditionals.hpp"

#include "../checker/shadow.hpp"
#include "errors.hpp"
#include "executables.hpp"
#include "graph_launch.hpp"

using namespace gpuless;

namespace {

// Its handle is its address. The checker sees each use of `value`, so a kernel that sets it with
// no edge to the node is a race.
struct Condition {
  unsigned value;
  std::optional<unsigned> at_launch;
  bool has_node = false;

  [[nodiscard]] unsigned get() const {
    touch({address_of(&value), sizeof value}, Use::read);
    return value;
  }
  void set(unsigned to) {
    touch({address_of(&value), sizeof value}, Use::write);
    value = to;
  }
};

struct Conditions {
  SpinLock lock;
  std::map<unsigned long long, std::unique_ptr<Condition>> by_handle;
};

Condition* find_condition(unsigned long long handle) {
  auto& conditions = the<Conditions>();
  const std::scoped_lock lock(conditions.lock);
  const auto found = conditions.by_handle.find(handle);
  return found != conditions.by_handle.end() ? found->second.get() : nullptr;
}

}  // namespace

namespace gpuless {

struct Conditional {
  enum class Type : std::uint8_t { if_else, loop, select };  // CUDA's values.

  Condition* condition = nullptr;
  Type type = Type::if_else;
  std::vector<cudaGraph_t> bodies;
  mutable Branches first_branch;
  mutable Branches other_branches;
};

#if CUDART_VERSION >= 12030
Node conditional_node(cudaConditionalNodeParams& parameters) {
  const auto conditional = std::make_shared<Conditional>();
  Condition* condition = conditional->condition = find_condition(parameters.handle);
  const auto type = conditional->type = static_cast<Conditional::Type>(parameters.type);
  const unsigned most = type == Conditional::Type::loop ? 1 : 2;
  require(condition != nullptr && !condition->has_node && type <= Conditional::Type::select);
  require(parameters.size >= 1 && (parameters.size <= most || type == Conditional::Type::select));
  condition->has_node = true;
  Node node{cudaGraphNodeTypeConditional, job_of_call(), conditional};
  node.job.task.name = "the conditional node";
  for (unsigned i = 0; i < parameters.size; ++i) {
    conditional->bodies.push_back(node.bodies.emplace_back(new_graph()).get());
  }
  parameters.phGraph_out = conditional->bodies.data();
  return node;
}
#endif

const Conditional* conditional_of(const Node& node) {
  const auto* conditional = std::get_if<std::shared_ptr<const Conditional>>(&node.parameters);
  return conditional != nullptr ? conditional->get() : nullptr;
}

void check_bodies(const Node& node) {
  if (conditional_of(node) == nullptr) {
    return;
  }
  for (const auto& body : node.bodies) {
    each_node(*body, [](const Node& inner) {
      if (inner.type == cudaGraphNodeTypeHost ||
          std::holds_alternative<cudaEvent_t>(inner.parameters) ||
          std::holds_alternative<void*>(inner.parameters)) {
        refuse(cudaErrorInvalidValue,
               "a conditional node's body may hold only kernels, copies, memsets and graphs",
               {{inner.job.task.site, "this is in one"}});
      }
    });
  }
}

Work default_conditions(const Graph& graph) {
  std::vector<Condition*> conditions;
  each_node(graph, [&](const Node& node) {
    if (const Conditional* one = conditional_of(node); one && one->condition->at_launch) {
      conditions.push_back(one->condition);
    }
  });
  return conditions.empty() ? Work() : unless_faulted([conditions] {
    for (Condition* condition : conditions) {
      condition->set(condition->at_launch.value_or(0));
    }
  });
}

// The node's stream queues a body and waits for it, much as a host thread would.
Work run_bodies(const Node& node) {
  std::vector<std::shared_ptr<Graph>> bodies;
  bodies.reserve(node.bodies.size());
  for (const auto& body : node.bodies) {
    bodies.push_back(frozen(*body));
  }
  const auto conditional = std::get<std::shared_ptr<const Conditional>>(node.parameters);
  return [conditional, bodies](cudaError_t fault) {
    for (bool again = true; again && fault == cudaSuccess;) {
      const unsigned value = conditional->condition->get();
      const std::size_t chosen = conditional->type == Conditional::Type::select ? value
                                 : value != 0                                   ? 0
                                                                                : 1;
      if (chosen >= bodies.size()) {
        break;
      }
      inspect([&] {
        const auto end = queue_graph(*bodies[chosen], {self().task, nullptr, false, true},
                                     conditional->first_branch[0], conditional->other_branches);
        device().changed.wait(device().mutex, [&] { return end->done.load(); });
        self().clock.join(end->clock);
        fault = device().fault;
      });
      again = conditional->type == Conditional::Type::loop;
    }
    return fault;
  };
}

}  // namespace gpuless

#if CUDART_VERSION >= 12030
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned value, unsigned flags) {
  return api([&] {
    require(handle != nullptr && flags <= cudaGraphCondAssignDefault);
    find_graph(graph);
    auto condition = std::make_unique<Condition>(Condition{0, {}});
    if (flags == cudaGraphCondAssignDefault) {
      condition->at_launch = value;
    }
    *handle = address_of(condition.get());
    const std::scoped_lock lock(the<Conditions>().lock);
    the<Conditions>().by_handle[*handle] = std::move(condition);
  });
}
#endif

extern "C" void cudaGraphSetConditional(unsigned long long handle, unsigned value) {
  const Watching runtime(nullptr);
  if (Condition* condition = find_condition(handle)) {
    condition->set(value);
  } else {
    report({Severity::fatal,
            "crash",
            "cudaGraphSetConditional is given no handle",
            {{here(), "it is called here"}}});
  }
}
