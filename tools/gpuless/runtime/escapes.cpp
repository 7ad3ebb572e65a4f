#include "escapes.hpp"

namespace gpuless {
namespace {

class Ranges {
 public:
  void add(Range range) {
    Address begin = range.begin;
    Address end = begin + range.length;
    auto next = begins_.lower_bound(begin);
    for (; next != begins_.end() && next->second <= end; next = begins_.erase(next)) {
      begin = std::min(begin, next->second);
      end = std::max(end, next->first);
    }
    begins_.emplace_hint(next, end, begin);
  }

  [[nodiscard]] bool meets(Range range) const {
    const auto next = begins_.upper_bound(range.begin);
    return next != begins_.end() && next->second < range.begin + range.length;
  }

 private:
  std::map<Address, Address> begins_;  // By their ends.
};

std::string name_of_work(const Task& task) {
  return (task.role == Role::kernel ? "the kernel " : "") + std::string(task.name);
}

}  // namespace

struct Escape {
  Task task;
  Site capture = 0;
  cudaGraphNode_t next_node = nullptr;  // Nodes before this one were captured before it.
  bool in_default_stream = false;
  SpinLock lock;
  Ranges read;
  Ranges written;
  bool has_warned = false;
  bool has_failed = false;
};

namespace {

// Work that only prepares a later node's data may have been meant to run once.
void report_escape(const Escape& escape, const Task& node, bool follows_node, Range range) {
  const std::string stream = name_of(escape.task.lane);
  Problem problem{
      follows_node ? Severity::fault : Severity::warning,
      "escaped_capture",
      follows_node ? "Work escapes a capture that it depends on"
                   : "A graph relies on work that escaped its capture",
      {{escape.task.site, name_of_work(escape.task) + " goes to " + stream +
                              ", so it runs once and the graph lacks it"},
       {node.site,
        name_of_work(node) + (follows_node ? ", which is captured before it, uses the same memory"
                                           : ", which is captured, uses what it wrote")},
       {escape.capture, "the capture begins here"}},
      follows_node ? "Give it the stream that is being captured."
                   : "Give it the stream that is being captured. If it is meant to run once, queue "
                     "it before the capture."};
  problem.buffer = any_buffer_at(range.begin);
  report(problem);
}

void compare(Escape& escape, const Task& node, bool follows_node, Range range, Use use) {
  const std::scoped_lock lock(escape.lock);
  bool& reported = follows_node ? escape.has_failed : escape.has_warned;
  const bool conflicts =
      escape.written.meets(range) || (follows_node && writes(use) && escape.read.meets(range));
  if (conflicts && !reported && !escape.has_failed) {
    reported = true;
    report_escape(escape, node, follows_node, range);
  }
}

// A program may run a step in a stream of its choice while it captures the same step for later.
bool is_also_captured(const Escape& escape, const Graph& graph) {
  return !escape.in_default_stream &&
         std::any_of(graph.nodes.begin(), graph.nodes.end(), [&](const auto& entry) {
           return entry.second.job.task.name == escape.task.name;
         });
}

}  // namespace

void note_escape(const Capture& capture, const Stream& stream, Job& job) {
  if (!job.work || (!stream.is_default && job.task.role != Role::kernel)) {
    return;
  }
  const auto escape = std::make_shared<Escape>();
  escape->task = job.task;
  escape->task.lane = stream.actor.id;
  escape->in_default_stream = stream.is_default;
  escape->capture = capture.site;
  escape->next_node = next_node();
  capture.graph->escapes.push_back(escape);
  job.work = observed(std::move(job.work), [escape](Range range, Use use) {
    const std::scoped_lock lock(escape->lock);
    (writes(use) ? escape->written : escape->read).add(range);
  });
}

Work compared_with_escapes(const Graph& graph, cudaGraphNode_t handle) {
  const Node& node = graph.nodes.at(handle);
  Work work = node.job.work;
  cudaGraphNode_t number = node.original != nullptr ? node.original : handle;
  for (const auto& escape : graph.escapes) {
    if (work && !is_also_captured(*escape, graph)) {
      work = observed(std::move(work),
                      [escape, task = node.job.task, follows = number < escape->next_node](
                          Range range, Use use) { compare(*escape, task, follows, range, use); });
    }
  }
  return work;
}

}  // namespace gpuless
