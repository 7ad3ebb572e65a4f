// PROGRAM [--seed N] [--result FILE] [--skip CHECK,...] [--progress FILE] [--time-limit SECONDS]
#include <pthread.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "checks.hpp"

namespace harness {
namespace {

struct Options {
  std::uint64_t seed = 1;
  const char* result_file = nullptr;
  const char* progress_file = "/dev/null";  // Holds the key of the CHECK that began last.
  std::string skipped;                      // Names of CHECKs, each between commas.
  int time_limit = time_limit_seconds();
};

auto& parts() {
  static std::vector<std::pair<const char*, void (*)()>> all;
  return all;
}

template <typename Number>
bool parse_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

bool parse_option(std::string_view name, const char* value, Options& options) {
  if (name == "--result") {
    options.result_file = value;
  } else if (name == "--progress") {
    options.progress_file = value;
  } else if (name == "--skip") {
    options.skipped = std::string(",") + value + ",";
  } else if (name == "--time-limit") {
    return parse_number(value, options.time_limit) && options.time_limit > 0;
  } else {
    return name == "--seed" && parse_number(value, options.seed);
  }
  return true;
}

bool parse(int argc, char** argv, Options& options) {
  for (int i = 1; i + 1 < argc; i += 2) {
    if (!parse_option(argv[i], argv[i + 1], options)) {
      return false;
    }
  }
  return argc % 2 == 1;
}

std::atomic<bool> g_cuda_started = false;

void* watchdog(void* /*unused*/) {
  const int seconds = time_limit_seconds() * 7 / 2;
  sleep(seconds);
  if (!g_cuda_started) {
    inconclusive("stalled", "CUDA did not start in time.");
  }
  excuse_if_slow();
  fail("hangs", "After %d s the checks were still waiting for %s.", seconds,
       Call::running() ? "your function to return" : "work that your function queued");
}

// A part's inputs depend on its name, and not on which parts ran before it or are in a handout.
void run_parts(const Options& options) {
  for (const auto& part : parts()) {
    const std::string name = part.first;
    if (options.skipped.find("," + name + ",") != std::string::npos) {
      continue;
    }
    std::ofstream(options.progress_file) << key_for("CHECK:" + name);
    seed_inputs(
        std::accumulate(name.begin(), name.end(), options.seed,
                        [](std::uint64_t seed, char letter) { return seed * 31 + letter; }));
    part.second();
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
                 "Usage: %s [--seed N] [--result FILE] [--skip CHECK,...] [--progress FILE] "
                 "[--time-limit SECONDS]\nN is from 0 to 2^64 - 1.\n",
                 argv[0]);
    return 2;
  }
  // A kernel that is loaded at its first launch would wait for every closed gate.
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  set_time_limit(options.time_limit);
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
