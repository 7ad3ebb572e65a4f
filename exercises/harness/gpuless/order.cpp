// What the checks ask of the order of things, and problems as verdicts.
#include "order.hpp"

#include <cstring>

#include "call.hpp"
#include "checker/shadow.hpp"
#include "checker/unset.hpp"
#include "runtime/call_log.hpp"
#include "runtime/errors.hpp"
#include "runtime/lessons.hpp"
#include "runtime/progress.hpp"
#include "verdict.hpp"

namespace gpuless {
namespace {

[[gnu::constructor]] void name_every_thread_the_host() { g_number_host_threads = false; }

std::string place_of(Site site) {
  const std::string line = lines_of({site})[0];
  return line.substr(line.rfind('/') + 1);
}

std::string text_of(const Problem& problem) {
  std::string text = problem.title + ".";
  for (const Mention& mention : problem.mentions) {
    const std::string place = place_of(mention.site);
    text += "\n  " + (place.empty() ? "In the checks" : place) + ": " + mention.what;
  }
  if (problem.buffer.range.length != 0) {
    const std::string place = place_of(problem.buffer.site);
    text += "\nThe buffer is " + problem.buffer.text() +
            (place.empty() ? ", which you were given." : ", allocated at " + place + ".");
  }
  return text + (problem.fix.empty() ? "" : "\n" + problem.fix);
}

}  // namespace

void deliver(const Problem& problem) {
  switch (problem.severity) {
    case Severity::inconclusive:
      harness::inconclusive(problem.kind, problem.title.c_str());
    case Severity::unsupported:
      harness::unsupported(
          (problem.title + " (" + place_of(problem.mentions[0].site) + ")").c_str());
    case Severity::warning:
      harness::warn(text_of(problem));
      return;
    default:
      if (harness::judging() || problem.severity == Severity::fatal) {
        const Passage passage = passage_for(problem);
        if (*passage.lesson == 0) {
          harness::fail(problem.kind, "%s", text_of(problem).c_str());
        }
        const std::string why = std::string("\nIn the lesson, see \"") + passage.heading + "\".";
        harness::fail_with_lesson(passage.lesson, problem.kind, (text_of(problem) + why).c_str());
      }
  }
}

}  // namespace gpuless

namespace harness {

using namespace gpuless;

void caller_reads(const void* data, std::size_t bytes) {
  const Watching runtime(nullptr);
  self().task.name = "your function has returned, and its caller";
  touch({address_of(data), bytes}, Use::read);
  self().task.name = "";
}

void fill_with_junk(void* device, std::size_t bytes) {
  const Watching runtime(nullptr);
  std::memset(device, 0xa5, bytes);
  mark_written({address_of(device), bytes});
}

void let_races_show() {
  const Watching runtime(nullptr);
  const double deadline = now_ms() + 2000;
  while (any_stream_is_busy() && now_ms() < deadline) {
    sleep_ms(1);
  }
}

bool is_advancing() { return gpu_is_advancing(); }

void expect_errors_checked() { report_unchecked_errors(); }

std::string whereabouts() {
  const Watching runtime(nullptr);
  CallLog log;
  inspect([&] { log = the<CallLog>(); });
  // The newest thread that ran the answer.
  for (auto thread = log.latest.rbegin(); thread != log.latest.rend(); ++thread) {
    if (const auto& why_refused = thread->second.explanation) {
      return text_of(*why_refused);
    }
    const auto waited = log.latest_wait.find(thread->first);
    if (waited != log.latest_wait.end() && !place_of(waited->second.site).empty()) {
      const std::string name = waited->second.name;
      const bool polled = name.find("Query") != std::string::npos;
      return (polled ? "It kept calling " : "It last waited in ") + name + ", at " +
             place_of(waited->second.site) + ".";
    }
    if (const std::string place = place_of(thread->second.site); !place.empty()) {
      return "It last called CUDA at " + place + ".";
    }
  }
  return "";
}

}  // namespace harness
