// PROGRAM [--seed N] [--result FILE] [--from CHECK] [--progress FILE]
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <string_view>
#include <vector>

#include "checks.hpp"

namespace harness {
namespace {

constexpr int kWatchdogSeconds = 28;

struct Options {
  std::uint64_t seed = 1;
  const char* result_file = nullptr;
  const char* progress_file = "/dev/null";  // Names the CHECK that began last.
  std::size_t first_part = 0;
};

auto& parts() {
  static std::vector<std::pair<const char*, void (*)()>> all;
  return all;
}

bool parse_part(std::string_view name, std::size_t& index) {
  const auto named = [&](const auto& part) { return part.first == name; };
  index = std::find_if(parts().begin(), parts().end(), named) - parts().begin();
  return index < parts().size();
}

bool parse_seed(std::string_view text, std::uint64_t& seed) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  return error == std::errc() && end == text.end();
}

bool parse(int argc, char** argv, Options& options) {
  for (int i = 1; i + 1 < argc; i += 2) {
    const std::string_view name = argv[i];
    if (name == "--result") {
      options.result_file = argv[i + 1];
    } else if (name == "--progress") {
      options.progress_file = argv[i + 1];
    } else if (name == "--from" ? !parse_part(argv[i + 1], options.first_part)
                                : name != "--seed" || !parse_seed(argv[i + 1], options.seed)) {
      return false;
    }
  }
  return argc % 2 == 1;
}

std::atomic<bool> g_cuda_started = false;

void* watchdog(void* /*unused*/) {
  sleep(kWatchdogSeconds);
  if (!g_cuda_started) {
    inconclusive("stalled", "CUDA did not start in time.");
  }
  fail("hangs", "After %d s the checks were still waiting for %s.", kWatchdogSeconds,
       Call::running() ? "your function to return" : "work that your function queued");
}

// A part's inputs depend on its name, and not on which parts ran before it or are in a handout.
void run_parts(const Options& options) {
  for (std::size_t i = options.first_part; i < parts().size(); ++i) {
    std::ofstream(options.progress_file) << parts()[i].first;
    const std::string_view name = parts()[i].first;
    seed_inputs(
        std::accumulate(name.begin(), name.end(), options.seed,
                        [](std::uint64_t seed, char letter) { return seed * 31 + letter; }));
    parts()[i].second();
    CUDA_CHECK(cudaDeviceSynchronize());  // What is still queued may yet race.
    expect_errors_checked();
  }
}

}  // namespace

Part::Part(const char* name, void (*body)()) noexcept { parts().emplace_back(name, body); }

}  // namespace harness

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // What an answer printed before a crash is kept.
  using namespace harness;
  Options options;
  if (!parse(argc, argv, options)) {
    std::fprintf(stderr,
                 "Usage: %s [--seed N] [--result FILE] [--from CHECK] [--progress FILE]\nN is from "
                 "0 to 2^64 - 1.\n",
                 argv[0]);
    return 2;
  }
  // A kernel that is loaded at its first launch would wait for every closed gate.
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  report_on(kExercise, options.seed, options.result_file);
  seed_inputs(options.seed);
  if (pthread_t thread{}; pthread_create(&thread, nullptr, watchdog, nullptr) != 0) {
    inconclusive("threads", "The system refused to start a thread.");
  }
  if (const cudaError_t status = open_device()) {
    std::fprintf(stderr, "%s: no usable GPU: %s.\nRun the GPU-less build instead.\n",
                 kExercise.name, cudaGetErrorString(status));
    return 77;
  }
  g_cuda_started = true;
  need_async_launches();
  if (run_checks != nullptr) {
    run_checks();
    expect_errors_checked();
  } else if (parts().empty()) {
    inconclusive("checks", "The exercise's check.cpp has no CHECK, and no run_checks().");
  }
  run_parts(options);
  pass();
}
