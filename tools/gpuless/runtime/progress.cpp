// Queued work advances if jobs end or a kernel counts steps. A loop that uses only its own
// variables counts none, and nor does the host. So each running thread is also interrupted many
// times, for a digest of its stack and registers: a loop that only waits comes back to earlier
// states.
#include "progress.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <string_view>
#include <utility>

#include "blocks.hpp"
#include "call_log.hpp"

namespace gpuless {
namespace {

constexpr int kRounds = 2000;
constexpr useconds_t kRoundUs = 800;
constexpr std::size_t kEnoughSamples = 20;
constexpr std::size_t kStackBytes = 32768;  // The system saves the registers within these.

struct Sample {
  std::atomic<pid_t> thread;  // Set last.
  std::size_t digest;
  bool in_runtime;
  bool in_kernel;
  bool polls;
};

struct Samples {
  int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);  // A read stops at the stack's end.
  std::atomic<std::size_t> count = 0;
  std::array<Sample, 16384> taken{};
};

void take_sample(int /*signal*/) {
  const Actor* actor = t_watched;
  const Watching runtime(nullptr);
  const int saved_errno = errno;
  Samples& samples = the<Samples>();
  char stack[kStackBytes];
  const auto above = static_cast<off_t>(address_of(__builtin_frame_address(0)));
  const ssize_t length = actor != nullptr ? pread(samples.memory, stack, sizeof stack, above) : 0;
  if (const std::size_t index = samples.count++; index < samples.taken.size() && length >= 0) {
    Sample& sample = samples.taken[index];
    sample.digest = std::hash<std::string_view>()({stack, static_cast<std::size_t>(length)});
    sample.in_runtime = actor == nullptr;
    sample.in_kernel = actor != nullptr && actor->task.role == Role::kernel;
    sample.polls = actor != nullptr && actor->polled_at != 0;
    sample.thread = gettid();
  }
  errno = saved_errno;
}

void interrupt_running_threads() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat);
    const int thread = std::stoi(entry.path().filename());
    if (thread != gettid() && stat.find(") R ") != std::string::npos) {
      syscall(SYS_tgkill, getpid(), thread, SIGURG);
    }
  }
}

bool some_thread_computes(bool host_counts) {
  struct Seen {
    std::size_t in_runtime = 0;
    std::size_t in_own_code = 0;
    std::size_t polls = 0;
    bool in_kernel = false;
    std::size_t latest = 0;
    std::set<std::size_t> states;
  };
  std::map<pid_t, Seen> threads;
  for (const Sample& sample : the<Samples>().taken) {
    if (sample.thread != 0) {
      Seen& seen = threads[sample.thread];
      if (!sample.in_runtime && std::exchange(seen.latest, sample.digest) == sample.digest) {
        continue;  // On a busy machine, it may not have run in between.
      }
      ++(sample.in_runtime ? seen.in_runtime : seen.in_own_code);
      seen.polls += sample.polls ? 1 : 0;
      seen.in_kernel = seen.in_kernel || sample.in_kernel;
      seen.states.insert(sample.digest);
    }
  }
  return std::any_of(threads.begin(), threads.end(), [&](const auto& entry) {
    const Seen& seen = entry.second;
    // A kernel's poll is slow, so a kernel that polls is mostly found in the runtime.
    const bool works = seen.in_kernel ? seen.in_runtime < seen.in_own_code
                                      : host_counts && 2 * seen.polls < seen.in_own_code;
    return works && seen.in_own_code >= kEnoughSamples &&
           20 * seen.states.size() >= 19 * seen.in_own_code;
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
    interrupt_running_threads();
    usleep(kRoundUs);
  }
  return some_thread_computes(host_counts && queries_not_ready() == queries_before);
}

}  // namespace

bool gpu_is_advancing() { return is_advancing(false); }
bool program_is_advancing() { return is_advancing(true); }

}  // namespace gpuless
