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

namespace gpuless {
namespace {

constexpr int kMaxFindings = 100;
constexpr int kProgressSeconds = 5;

std::FILE* g_report = nullptr;
pid_t g_process = 0;

std::string quoted(const std::string& text) {
  std::string json = "\"";
  for (const char letter : text) {
    json += letter == '"' || letter == '\\' ? "\\" : "";
    json += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
  }
  return json + '"';
}

template <typename Items, typename Write>
std::string list_of(const Items& items, Write write) {
  std::string json = "[";
  for (const auto& item : items) {
    json += (json.size() > 1 ? "," : "") + write(item);
  }
  return json + "]";
}

std::string object(std::initializer_list<std::pair<const char*, std::string>> members) {
  std::string json =
      list_of(members, [](const auto& one) { return quoted(one.first) + ":" + one.second; });
  json.front() = '{';
  json.back() = '}';
  return json;
}

std::string number(std::uint64_t value) { return std::to_string(value); }
std::string line_of(Site site) { return quoted(lines_of({site})[0]); }

void write(const char* name, const std::string& json) {
  if (g_report != nullptr) {
    std::fprintf(g_report, "{\"%s\":%s}\n", name, json.c_str());
    std::fflush(g_report);
  }
}

std::string json_of(const Queued& queued) {
  const Task& task = queued.task;
  return object({{"serial", number(task.serial)},
                 {"name", quoted(task.role == Role::host_function ? "host function" : task.name)},
                 {"is_kernel", number(task.role == Role::kernel ? 1 : 0)},
                 {"lane", quoted(name_of(queued.actor))},
                 {"place", line_of(task.site)},
                 {"after", list_of(queued.after, number)}});
}

std::string json_of(const Entry& call) {
  return object(
      {{"name", quoted(call.name)},
       {"lane", quoted(name_of(call.thread))},
       {"place", line_of(call.site)},
       {"queued", list_of(call.queued, [](const Queued& one) { return json_of(one); })},
       {"awaited", list_of(call.awaited, [](const Task& one) { return number(one.serial); })},
       {"why", quoted(call.why != nullptr ? call.why : "")},
       {"promised", number(call.promise == Promise::documented ? 1 : 0)}});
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
  write("calls", list_of(calls, [](const Entry& call) { return json_of(call); }));
  write("left_out", number(log.left_out));
}

void conclude() {
  report_unchecked_errors();
  inspect([] { write_calls(the<CallLog>()); });
}

[[noreturn]] void end_now() {
  static std::mutex first;
  first.lock();
  std::fflush(stdout);
  alarm(10);  // A thread that crashed may hold a lock.
  conclude();
  _exit(1);
}

void* keep_time(void* /*unused*/) {
  const char* setting = std::getenv("SYNCLAB_SECONDS");
  const long seconds = setting != nullptr ? std::strtol(setting, nullptr, 10) : INT32_MAX;
  for (long second = 1; second <= seconds; ++second) {
    sleep(1);
    if (const Progress now = progress(); second % kProgressSeconds == 0 && second < seconds) {
      const std::string kernel = now.blocks == 0
                                     ? ""
                                     : std::string(" The latest kernel, ") + now.kernel +
                                           ", has begun block " + number(now.block) + " of " +
                                           number(now.blocks) + ".";
      std::fprintf(stderr, "synclab: %ld s of at most %ld.%s\n", second, seconds, kernel.c_str());
    }
  }
  Finding hang{Severity::fatal,
               "hang",
               "It had not ended after " + number(seconds) + " s",
               {},
               "If it is only slow, give it less work or raise --time-limit. Blocks run one after "
               "another here, so one that waits for a later block never ends."};
  inspect([&] { hang.mentions = who_waits_for_what(); });
  report(hang);
  return nullptr;
}

void on_crash(int signal) {
  const Watching runtime(nullptr);
  alarm(10);
  report({Severity::fatal,
          "crash",
          std::string("It crashed: ") + strsignal(signal),
          {{here(), "here"}},
          "",
          ""});
}

// Work that nothing waited for may still race, so it is run to its end.
void finish() {
  t_watched = nullptr;
  if (getpid() != g_process) {
    return;
  }
  std::fflush(stdout);
  while (any_stream_is_busy()) {
    usleep(1000);
  }
  report_lost_output();
  conclude();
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
  std::atexit(finish);
  write("started", "true");
}

}  // namespace

void deliver(const Finding& finding) {
  static std::atomic<int> count = 0;
  if (++count <= kMaxFindings || finding.severity >= Severity::fatal) {
    constexpr const char* kSeverities[] = {"warning", "fault", "fault", "unsupported",
                                           "inconclusive"};
    const Buffer& buffer = finding.buffer;
    write("finding", object({{"severity", quoted(kSeverities[static_cast<int>(finding.severity)])},
                             {"kind", quoted(finding.kind)},
                             {"title", quoted(finding.title)},
                             {"mentions", list_of(finding.mentions,
                                                  [](const Mention& one) {
                                                    return object({{"place", line_of(one.site)},
                                                                   {"what", quoted(one.what)}});
                                                  })},
                             {"buffer", quoted(buffer.range.length != 0 ? buffer.text() : "")},
                             {"allocated", line_of(buffer.site)},
                             {"fix", quoted(finding.fix)},
                             {"lesson", quoted(finding.lesson)},
                             {"serials", list_of(finding.serials, number)}}));
  }
  if (finding.severity >= Severity::fatal) {
    end_now();
  }
}

}  // namespace gpuless
