// The runtime's side of `synclab try`. It appends JSON lines to the file that SYNCLAB_REPORT names,
// and ends the program after SYNCLAB_SECONDS.
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "../runtime/blocks.hpp"
#include "../runtime/call_log.hpp"
#include "../runtime/errors.hpp"
#include "../runtime/kernel_output.hpp"
#include "../runtime/lessons.hpp"
#include "../runtime/progress.hpp"
#include "../shared/json.hpp"

namespace gpuless {
namespace {

using json::number;

constexpr int kMaxProblems = 100;
constexpr int kProgressSeconds = 5;

std::FILE* g_report = nullptr;
pid_t g_process = 0;

std::string line_of(Site site) { return json::text(lines_of({site})[0]); }

void write(const char* name, const std::string& value) {
  if (g_report != nullptr) {
    std::fprintf(g_report, "{\"%s\":%s}\n", name, value.c_str());
    std::fflush(g_report);
  }
}

std::string json_of(const Queued& queued) {
  const Task& task = queued.task;
  return json::object(
      {{"serial", number(task.serial)},
       {"name", json::text(task.role == Role::host_function ? "host function" : task.name)},
       {"is_kernel", json::boolean(task.role == Role::kernel)},
       {"lane", json::text(name_of(queued.actor))},
       {"place", line_of(task.site)},
       {"after", json::list(queued.after, number)}});
}

std::string json_of(const Entry& call) {
  return json::object(
      {{"name", json::text(call.name)},
       {"lane", json::text(name_of(call.thread))},
       {"place", line_of(call.site)},
       {"queued", json::list(call.queued, [](const Queued& one) { return json_of(one); })},
       {"awaited", json::list(call.awaited, [](const Task& one) { return number(one.serial); })},
       {"why", json::text(call.why != nullptr ? call.why : "")},
       {"promised", json::boolean(call.promise == Promise::documented)}});
}

void write_calls(const CallLog& log) {
  std::vector<Entry> calls = log.first;
  for (const auto& [thread, call] : log.latest) {
    if (call.under_way && log.left_out == 0) {
      calls.push_back(call);
    }
  }
  std::vector<Site> sites;
  for (const Entry& call : calls) {
    sites.push_back(call.site);
    for (const Queued& queued : call.queued) {
      sites.push_back(queued.task.site);
    }
  }
  lines_of(sites);  // All in one run of addr2line.
  write("calls", json::list(calls, [](const Entry& call) { return json_of(call); }));
  write("left_out", number(log.left_out));
}

void conclude(bool has_failed) {
  report_unchecked_errors();
  report_checked_errors(has_failed);
  inspect([] { write_calls(the<CallLog>()); });
}

[[noreturn]] void end_now(bool has_failed) {
  static std::mutex first;
  first.lock();
  std::fflush(stdout);
  alarm(10);  // A thread that crashed may hold a lock.
  conclude(has_failed);
  _exit(1);
}

std::string how_far() {
  const Progress now = progress();
  return now.blocks == 0 ? ""
                         : std::string("The latest kernel, ") + now.kernel + ", has begun block " +
                               number(now.block) + " of " + number(now.blocks) + ". ";
}

Problem at_time_limit(long seconds) {
  const std::string limit = number(seconds) + " s";
  Problem problem{Severity::fatal,
                  "hang",
                  "It hangs: after " + limit + " nothing advances",
                  {},
                  "Each thread sleeps, or only repeats itself. If it is meant to wait for longer, "
                  "raise --time-limit."};
  if (program_is_advancing()) {
    problem = {Severity::inconclusive,
               "slow",
               "It was still advancing after " + limit,
               {},
               how_far() + number(jobs_done()) +
                   " kernels and copies have ended. Raise --time-limit, or give it less work."};
  }
  inspect([&] { problem.mentions = who_waits_for_what(); });
  return problem;
}

void* keep_time(void* /*unused*/) {
  const char* setting = std::getenv("SYNCLAB_SECONDS");
  const long seconds = setting != nullptr ? std::strtol(setting, nullptr, 10) : INT32_MAX;
  for (long second = 1; second <= seconds; ++second) {
    sleep(1);
    if (second % kProgressSeconds == 0 && second < seconds) {
      std::fprintf(stderr, "synclab: %ld s of at most %ld. %s\n", second, seconds,
                   how_far().c_str());
    }
  }
  report(at_time_limit(seconds));
  return nullptr;
}

void on_crash(int signal) {
  const Watching runtime(nullptr);
  alarm(10);
  report({Severity::fatal,
          "crash",
          std::string("It crashed: ") + strsignal(signal),
          {{here(), "here"}}});
}

// Work that nothing waited for may still race, so it is run to its end.
void finish(int status, void* /*unused*/) {
  t_watched = nullptr;
  if (getpid() != g_process) {
    return;
  }
  std::fflush(stdout);
  while (any_stream_is_busy()) {
    usleep(1000);
  }
  report_lost_output();
  conclude(status != 0);
  write("ended", "true");
}

// After the instrumentation's constructor, and before the user's.
[[gnu::constructor(101)]] void start() {
  const Watching runtime(nullptr);
  g_process = getpid();
  if (const char* path = std::getenv("SYNCLAB_REPORT")) {
    g_report = std::fopen(path, "ae");
  }
  pthread_t thread{};
  if (!g_instrumented) {
    give_up("The compiler did not instrument the program.");
  }
  if (pthread_create(&thread, nullptr, keep_time, nullptr) != 0) {
    give_up("The system refused to start a thread.");
  }
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    std::signal(signal, on_crash);
  }
  on_exit(finish, nullptr);
  write("started", "true");
}

}  // namespace

void deliver(const Problem& problem) {
  static std::atomic<int> count = 0;
  if (++count <= kMaxProblems || problem.severity >= Severity::fatal) {
    constexpr const char* kSeverities[] = {"warning", "fault", "fault", "unsupported",
                                           "inconclusive"};
    const Buffer& buffer = problem.buffer;
    write("problem",
          json::object({{"severity", json::text(kSeverities[static_cast<int>(problem.severity)])},
                        {"kind", json::text(problem.kind)},
                        {"title", json::text(problem.title)},
                        {"mentions", json::list(problem.mentions,
                                                [](const Mention& one) {
                                                  return json::object(
                                                      {{"place", line_of(one.site)},
                                                       {"what", json::text(one.what)}});
                                                })},
                        {"buffer", json::text(buffer.range.length != 0 ? buffer.text() : "")},
                        {"allocated", line_of(buffer.site)},
                        {"fix", json::text(problem.fix)},
                        {"lesson", json::text(passage_for(problem).lesson)},
                        {"heading", json::text(passage_for(problem).heading)},
                        {"serials", json::list(problem.serials, number)}}));
  }
  if (problem.severity >= Severity::fatal) {
    end_now(problem.severity == Severity::fatal);
  }
}

}  // namespace gpuless
