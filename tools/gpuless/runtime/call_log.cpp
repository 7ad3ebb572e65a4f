#include "call_log.hpp"

namespace gpuless {
namespace {

constexpr std::size_t kMaxRows = 400;

std::size_t g_rows = 0;

std::string text_of(const Task& task) {
  const std::string name = task.role == Role::kernel ? "the kernel " + std::string(task.name)
                           : task.role == Role::host_function ? "a host function"
                                                              : task.name;
  return name + " in " + name_of(task.lane);
}

}  // namespace

bool is_news(const Op& op) {
  return !op.done || self().clock.of(op.actor).seen < op.clock.of(op.actor).seen;
}

Entry& current_call() { return the<CallLog>().latest[self().id]; }

Calling::Calling(const char* name, Site site) {
  current_call() = {name, site, self().id};
  current_call().under_way = true;
}

Calling::~Calling() {
  auto& log = the<CallLog>();
  Entry& call = current_call();
  call.under_way = false;
  if (call.not_ready || (call.queued.empty() && call.why == nullptr)) {
    return;
  }
  g_rows += 1 + call.queued.size();
  if (g_rows <= kMaxRows) {
    log.first.push_back(call);
  } else {
    ++log.left_out;
  }
}

void note_queued(const std::shared_ptr<Op>& op) {
  if (self().task.role != Role::host) {  // A conditional node queues its body.
    return;
  }
  if (auto& recent = the<CallLog>().recent_work; op->work) {
    recent.push_back(op);
    if (recent.size() > kMaxRecentWork) {
      recent.pop_front();
    }
  }
  Queued& queued = current_call().queued.emplace_back(Queued{op->task, op->actor, {}});
  for (const auto& earlier : op->after) {
    if (is_news(*earlier)) {
      queued.after.push_back(earlier->task.serial);
    }
  }
}

void note_wait(const Ops& ops, const char* why, Promise promise) {
  Entry& call = current_call();
  call.why = why;
  call.promise = promise;
  for (const auto& op : ops) {
    if (is_news(*op)) {
      call.awaited.push_back(op->task);
    }
  }
  if (!all_done(ops)) {
    the<CallLog>().latest_wait[self().id] = call;
  }
}

void note_not_ready(const Ops& ops) {
  note_wait(ops, "in a loop of queries", Promise::none);
  current_call().not_ready = true;
  ++the<CallLog>().not_ready;
}

std::vector<Mention> who_waits_for_what() {
  std::vector<Mention> mentions;
  for (const auto& [thread, call] : the<CallLog>().latest) {
    std::string what = name_of(thread);
    if (call.under_way || call.not_ready) {
      what += (call.not_ready ? " last asked " : " waits in ") + std::string(call.name);
      for (const Task& task : call.awaited) {
        what += (&task == call.awaited.data() ? " for " : " and ") + text_of(task);
      }
    } else {
      what += " is in no CUDA call. Its last was " + std::string(call.name);
    }
    mentions.push_back({call.site, what});
  }
  for (const Stream& stream : all_streams()) {
    if (!stream.queue.empty()) {
      const Op& op = *stream.queue.front();
      const auto busy = std::find_if(op.after.begin(), op.after.end(),
                                     [](const auto& earlier) { return !earlier->done; });
      mentions.push_back(
          {op.task.site,
           text_of(op.task) + (busy == op.after.end() ? " is still running"
                                                      : " waits for " + text_of((*busy)->task))});
    }
  }
  return mentions;
}

}  // namespace gpuless
