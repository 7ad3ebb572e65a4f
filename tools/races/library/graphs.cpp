#include "graphs.hpp"

#include <unordered_map>
#include <utility>

#include "copies.hpp"
#include "graph_shape.hpp"
#include "kernels.hpp"
#include "memory.hpp"
#include "sites.hpp"

namespace synclab::races {
namespace {

constexpr unsigned kKernelsInConditions = 4096;

struct Executable {
  GraphShape shape;
  VectorClock last_launch{};  // CUDA puts each launch behind the one before, in whatever stream.
};

struct Graphs {  // Under the library's lock.
  std::unordered_map<CUgraphNode, Site> sites;
  std::unordered_map<CUgraphExec, std::shared_ptr<Executable>> executables;
};

Graphs& graphs() {
  static auto* const kGraphs = new Graphs;  // The program's threads may outlive destructors.
  return *kGraphs;
}

// What a node does in this launch.
struct Action {
  std::shared_ptr<Launch> launch;
  std::optional<Transfer> transfer;
  Range memory;
  CUevent event = nullptr;
};

struct Replay {
  std::shared_ptr<Executable> executable;
  Batch batch;
  std::vector<GraphShape::Node> named{};
  std::vector<Action> actions{};
};
thread_local Replay* replay = nullptr;

Site known_site(CUgraphNode node) {
  const Locked state;
  const auto found = graphs().sites.find(node);
  return found != graphs().sites.end() ? found->second : 0;
}

void note_site(CUgraphNode node) {
  const Site site = site_of_launch();
  const Locked state;
  graphs().sites[node] = site;
}

// Gives the nodes of one launch their places.
class Placer {
 public:
  Placer(State& state, Stream& stream, Site site, Batch& batch)
      : state_(state),
        stream_(stream),
        site_(site),
        batch_(batch),
        serial_(state.streams.next_serial()) {}

  // `clock` is what the node comes after, and then comes to include it.
  void place(const GraphShape::Node& node, Action* action, VectorClock& clock) {
    const Site site = node.site != 0 ? node.site : site_;
    if (action != nullptr && node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      note_allocated(state_, action->memory, site, clock);
    } else if (action != nullptr && node.type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
      clock.join(state_.streams.events[action->event].clock);
    }
    Work work = state_.streams.next_on(stream_, node.branch, clock);
    work.site = site;
    work.replayed = site_;
    work.replay = serial_;
    stream_.clock.join(clock);
    if (action != nullptr) {
      act(node.type, *action, std::move(work));
    }
  }

 private:
  void act(CUgraphNodeType type, Action& action, Work work) {
    if (action.launch) {
      batch_.add(state_, std::move(work), action.launch);
    } else if (action.transfer) {
      add(state_, std::move(work), std::move(*action.transfer));
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      add_allocation(state_, std::move(work), action.memory);
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      add_free(state_, std::move(work), action.memory.begin);
    } else if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD && action.event != nullptr) {
      state_.streams.events[action.event] = {work.clock, stream_.number};
    } else if (type == CU_GRAPH_NODE_TYPE_HOST) {  // When it runs cannot be seen.
      state_.learn(work.clock);
      state_.findings.not_seen("host_function", work.site);
    } else if (type != CU_GRAPH_NODE_TYPE_WAIT_EVENT && type != CU_GRAPH_NODE_TYPE_CONDITIONAL &&
               type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_GRAPH) {
      state_.findings.not_seen("graph", work.site);
    }
  }

  State& state_;
  Stream& stream_;
  Site site_;
  Batch& batch_;
  Serial serial_;
};

void place_all(Placer& placer, Replay& launched, const std::vector<std::size_t>& matched,
               const VectorClock& start) {
  const GraphShape& shape = launched.executable->shape;
  std::vector<Action*> actions(shape.nodes.size());
  for (std::size_t index = 0; index < matched.size(); ++index) {
    actions[matched[index]] = &launched.actions[index];
  }
  std::vector<VectorClock> clocks(shape.nodes.size(), start);
  for (const std::size_t index : shape.order) {
    for (const std::size_t earlier : shape.nodes[index].after) {
      clocks[index].join(clocks[earlier]);
    }
    placer.place(shape.nodes[index], actions[index], clocks[index]);
  }
}

}  // namespace

void after_captured(Call& call) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphNode* last = nullptr;
  const CUgraphEdgeData* edges = nullptr;
  std::size_t count = 0;
  if (SYNCLAB_DRIVER(cuStreamGetCaptureInfo)(call.handle, &status, nullptr, nullptr, &last, &edges,
                                             &count) == CUDA_SUCCESS &&
      status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1 && known_site(*last) == 0) {
    note_site(*last);
  }
}

void after_add_node(Call& call) { note_site(*call.as<CUgraphNode*>()); }

void before_graph_destroy(Call& call) {
  const std::vector<CUgraphNode> nodes = nodes_of(call.as<CUgraph>());
  const Locked state;
  for (CUgraphNode node : nodes) {
    graphs().sites.erase(node);
  }
}

void on_instantiated(const Sanitizer_GraphExecData& data) {
  auto executable = std::make_shared<Executable>(Executable{{data.graph, known_site}});
  const Site site = site_here();
  const Locked state;
  graphs().executables[data.graphExec] = std::move(executable);
  if (data.isDeviceLaunch != 0) {
    state->findings.not_seen("device_launch", site);
  }
}

void on_executable_destroyed(const Sanitizer_GraphExecData& data) {
  const Locked state;
  graphs().executables.erase(data.graphExec);
}

void before_graph_launch(Call& call) {
  std::shared_ptr<Executable> executable;
  {
    const Locked state;
    const auto found = graphs().executables.find(call.as<CUgraphExec>());
    executable = found != graphs().executables.end() ? found->second : nullptr;
  }
  const bool is_open = !executable || executable->shape.has_conditions;
  const unsigned kernels =
      (executable ? executable->shape.kernels : 0) + (is_open ? kKernelsInConditions : 0);
  replay = new Replay{std::move(executable), {call.context, kernels}};
}

void on_node(const Sanitizer_GraphNodeLaunchData& data) {
  const bool is_kernel = data.nodeType == CU_GRAPH_NODE_TYPE_KERNEL;
  if (replay == nullptr || data.isGraphUpload != 0) {
    if (const Sanitizer_LaunchData& launch = data.launchData; is_kernel) {
      sanitizerSetLaunchCallbackData(launch.hLaunch, launch.function, launch.hStream, nullptr);
    }
    return;
  }
  Action action;
  if (is_kernel) {
    action.launch = replay->batch.begin(data.launchData);
  } else if (data.nodeType == CU_GRAPH_NODE_TYPE_MEMSET) {
    action.transfer = transfer_of(data.memsetData, Locked()->buffers);
  } else if (data.nodeType == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    action.memory = {data.memAllocData.address, data.memAllocData.address + data.memAllocData.size};
  } else if (data.nodeType == CU_GRAPH_NODE_TYPE_MEM_FREE) {
    action.memory.begin = data.memFreeAddress;
  }
  replay->named.push_back({data.node, data.nodeType, is_kernel ? action.launch->name : nullptr, 0});
  replay->actions.push_back(std::move(action));
}

bool on_node_copy(const Sanitizer_MemcpyData& copy) {
  if (replay != nullptr && !replay->named.empty() &&
      replay->named.back().type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    replay->actions.back().transfer = transfer_of(copy, nullptr, Locked()->buffers);
  }
  return replay != nullptr;
}

void on_node_event(CUevent event) {
  if (replay != nullptr && !replay->actions.empty()) {
    replay->actions.back().event = event;
  }
}

void after_graph_launch(Call& call) {
  const std::unique_ptr<Replay> launched(std::exchange(replay, nullptr));
  for (std::size_t index = 0; index < launched->named.size(); ++index) {
    CUgraphNode node = launched->named[index].handle;
    Action& action = launched->actions[index];
    if (CUDA_KERNEL_NODE_PARAMS lists{}; action.launch) {
      SYNCLAB_DRIVER(cuGraphKernelNodeGetParams)(node, &lists);
      Batch::read_arguments(*action.launch, lists.kernelParams, lists.extra);
    } else if (launched->named[index].type == CU_GRAPH_NODE_TYPE_WAIT_EVENT && !action.event) {
      SYNCLAB_DRIVER(cuGraphEventWaitNodeGetEvent)(node, &action.event);
    }
  }
  Executable* executable = launched->executable.get();
  const auto matched =
      executable != nullptr ? executable->shape.match(launched->named) : std::nullopt;
  const Site site = site_of_launch();
  {
    const Locked state;
    Stream& stream = *call.stream;
    state->streams.catch_up(stream);
    stream.clock.join(executable != nullptr ? executable->last_launch : stream.clock);
    Placer placer(*state, stream, site, launched->batch);
    VectorClock clock = stream.clock;
    if (matched) {
      place_all(placer, *launched, *matched, clock);
    } else {  // It is taken for one chain, which can hide a race but not make one up.
      for (std::size_t index = 0; index < launched->named.size(); ++index) {
        placer.place(launched->named[index], &launched->actions[index], clock);
      }
      if (executable == nullptr || executable->shape.branches > 1 ||
          executable->shape.has_conditions) {
        state->findings.not_seen("graph", site);
      }
    }
    if (executable != nullptr) {
      executable->last_launch = stream.clock;
    }
  }
  launched->batch.collect(call.handle);
}

void after_failed_graph_launch(Call& /*call*/) { delete std::exchange(replay, nullptr); }

}  // namespace synclab::races
