// Queued work advances if jobs end or a kernel counts steps. A loop that uses only its own
// variables counts none, and nor does the host. So each thread is also interrupted a few hundred
// times, for a digest of its stack and registers: a loop that only waits comes back to the same few
// states.
#include "progress.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <string_view>

#include "blocks.hpp"
#include "call_log.hpp"

namespace gpuless {
namespace {

constexpr int kRounds = 400;
constexpr useconds_t kRoundUs = 5000;
constexpr std::size_t kEnoughSamples = 20;
constexpr std::size_t kStackBytes = 32768;  // The system saves the registers within these.

struct Sample {
  std::atomic<pid_t> thread;  // Set last.
  std::size_t digest;
  bool on_host;
  bool polls;
};

struct Samples {
  int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);  // A read stops at the stack's end.
  std::atomic<std::size_t> count = 0;
  std::array<Sample, 16384> taken{};
};

void take_sample(int /*signal*/) {
  const Actor* actor = t_watched;
  if (actor == nullptr) {
    return;
  }
  const Watching runtime(nullptr);
  const int saved_errno = errno;
  Samples& samples = the<Samples>();
  char stack[kStackBytes];
  const auto above = static_cast<off_t>(address_of(__builtin_frame_address(0)));
  const ssize_t length = pread(samples.memory, stack, sizeof stack, above);
  if (const std::size_t index = samples.count++; index < samples.taken.size() && length > 0) {
    Sample& sample = samples.taken[index];
    sample.digest = std::hash<std::string_view>()({stack, static_cast<std::size_t>(length)});
    sample.on_host = actor->task.role == Role::host;
    sample.polls = actor->polled_at != 0;
    sample.thread = gettid();
  }
  errno = saved_errno;
}

void interrupt_each_thread() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    if (const int thread = std::stoi(entry.path().filename()); thread != gettid()) {
      syscall(SYS_tgkill, getpid(), thread, SIGURG);
    }
  }
}

bool some_thread_computes(bool host_counts) {
  struct Seen {
    std::size_t samples = 0;
    std::size_t polls = 0;
    std::set<std::size_t> states;
  };
  std::map<pid_t, Seen> threads;
  for (const Sample& sample : the<Samples>().taken) {
    if (sample.thread != 0 && (host_counts || !sample.on_host)) {
      Seen& seen = threads[sample.thread];
      ++seen.samples;
      seen.polls += sample.polls ? 1 : 0;
      seen.states.insert(sample.digest);
    }
  }
  return std::any_of(threads.begin(), threads.end(), [](const auto& entry) {
    const Seen& seen = entry.second;
    return seen.samples >= kEnoughSamples && 2 * seen.polls < seen.samples &&
           10 * seen.states.size() >= 9 * seen.samples;
  });
}

std::uint64_t queries_not_ready() {
  std::uint64_t count = 0;
  inspect([&] { count = the<CallLog>().not_ready; });
  return count;
}

bool is_advancing(bool host_counts) {
  const Watching runtime(nullptr);
  const auto steps = [] { return jobs_done() + progress().steps; };
  const std::uint64_t steps_before = steps();
  const std::uint64_t queries_before = queries_not_ready();
  the<Samples>();
  std::signal(SIGURG, take_sample);
  for (int round = 0; round < kRounds; ++round) {
    if (steps() != steps_before) {
      return true;
    }
    interrupt_each_thread();
    usleep(kRoundUs);
  }
  return some_thread_computes(host_counts && queries_not_ready() == queries_before);
}

}  // namespace

bool gpu_is_advancing() { return is_advancing(false); }
bool program_is_advancing() { return is_advancing(true); }

}  // namespace gpuless
