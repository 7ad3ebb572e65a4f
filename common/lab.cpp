#include "common/lab.hpp"

// NVTX only names the ranges in a profiler, and some packagings of the toolkit leave it out.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
inline void nvtxRangePushA(const char* /*name*/) {}
inline void nvtxRangePop() {}
#endif

#include <array>
#include <iostream>
#include <optional>
#include <set>
#include <string_view>

#include "common/device.hpp"
#include "common/files.hpp"
#include "common/table.hpp"
#include "common/watchdog.hpp"

namespace lab {
namespace {

constexpr const char* kFlags =
    "  --quick                    fewer samples and smaller sizes\n"
    "  --thorough                 four times the samples\n"
    "  --device=N                 use the GPU with this number, as CUDA counts them\n"
    "  --progress                 write `progress DONE TOTAL` lines to standard error\n"
    "  --list                     list the cases with their counters; needs no GPU\n"
    "  --benchmark_filter=REGEX   run only the cases that match\n"
    "  --benchmark_list_tests     list the cases that match; needs no GPU\n"
    "  --benchmark_out=NAME.json  write the results, with raw samples beside them\n"
    "Google Benchmark's other flags work too.\n";

struct Options {
  Effort effort = Effort::normal;
  bool progress = false;
  bool list = false;
  bool list_tests = false;
  std::string out;
  std::vector<std::string> for_benchmark;
};

// Does not return if the arguments name a device.
void obey_device_flag(std::span<char*> arguments) {
  constexpr std::string_view kFlag = "--device";
  std::optional<std::string> number;
  std::vector<char*> others;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    if (argument == kFlag && i + 1 < arguments.size()) {
      number = arguments[++i];
    } else if (argument.starts_with("--device=")) {
      number = argument.substr(kFlag.size() + 1);
    } else {
      others.push_back(arguments[i]);
    }
  }
  if (number) {
    restart_on_device(*number, others);
  }
}

Options read_options(std::span<char*> arguments) {
  Options options;
  for (const std::string_view argument : arguments.subspan(1)) {
    if (argument == "--quick" || argument == "--thorough") {
      const Effort effort = argument == "--quick" ? Effort::quick : Effort::thorough;
      if (options.effort != Effort::normal && options.effort != effort) {
        throw BadUsage("choose one of --quick and --thorough.");
      }
      options.effort = effort;
    } else if (argument == "--progress") {
      options.progress = true;
    } else if (argument == "--list") {
      options.list = true;
    } else if (argument == "--benchmark_list_tests" || argument == "--benchmark_list_tests=true") {
      options.list_tests = true;
      options.for_benchmark.emplace_back(argument);
    } else if (argument.starts_with("--benchmark_out=")) {
      options.out = argument.substr(argument.find('=') + 1);
      // Google Benchmark would empty the file at once. JsonFile writes it at the end.
      options.for_benchmark.emplace_back("--benchmark_out=/dev/null");
    } else {
      options.for_benchmark.emplace_back(argument);
    }
  }
  return options;
}

// The defaults go first, so that the user's flags override them.
void start_benchmark(char* program, const Lab& lab, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"--benchmark_repetitions=" + std::to_string(lab.repetitions()),
                               "--benchmark_enable_random_interleaving=true"});
  std::vector<char*> arguments{program};
  for (std::string& flag : flags) {
    arguments.push_back(flag.data());
  }
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), [] { std::cout << "Flags:\n" << kFlags; });
  if (count > 1) {
    throw BadUsage("unknown argument " + std::string(arguments[1]) + ". The flags are:\n" + kFlags);
  }
}

// A case that has stopped stays stopped: Google Benchmark crashes if one recovers.
void run_trial(const Lab& lab, Case& measured, benchmark::State& state) {
  if (measured.stopped.empty()) {
    const Watchdog watchdog(measured.name);
    nvtxRangePushA(measured.name.c_str());
    try {
      lab.admit(measured.iterations);
      Trial trial(state, measured.outcomes.size());
      measured.body(trial);
      measured.outcomes.push_back(trial.finish());
    } catch (const Skip& skip) {
      measured.stopped = std::string("skipped: ") + skip.what();
    } catch (const OutOfMemory& refusal) {
      measured.stopped = std::string("skipped: ") + refusal.what();
    } catch (const std::exception& failure) {
      measured.stopped = failure.what();
      measured.failed = true;
    }
    nvtxRangePop();
  }
  if (!measured.stopped.empty()) {
    state.SkipWithError(measured.stopped.c_str());
    // It also asserts that every repetition has as many iterations. One that began counts them all.
    if (state.iterations() == 0) {
      state.KeepRunning();
    }
  }
}

void register_cases(Lab& lab, const std::function<void()>& after_trial) {
  for (Experiment& experiment : lab.experiments()) {
    for (Case& measured : experiment.cases) {
      // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): Google Benchmark owns it.
      auto* registered = benchmark::RegisterBenchmark(
          measured.name.c_str(), [&lab, &measured, after_trial](benchmark::State& state) {
            run_trial(lab, measured, state);
            after_trial();
          });
      registered->Iterations(measured.iterations)->Unit(benchmark::kMicrosecond);
      registered->UseRealTime()->MeasureProcessCPUTime();
      if (experiment.repetitions != 0) {
        registered->Repetitions(experiment.repetitions);
      }
    }
  }
}

// A line for each: its name, and then its experiment's counters.
void list_cases(Lab& lab) {
  for (const Experiment& experiment : lab.experiments()) {
    std::set<std::string> counters(experiment.unprinted.begin(), experiment.unprinted.end());
    for (const Column& column : experiment.columns) {
      counters.insert(column.name);
    }
    for (const Case& listed : experiment.cases) {
      std::cout << listed.name;
      for (const std::string& counter : counters) {
        std::cout << '\t' << counter;
      }
      std::cout << '\n';
    }
  }
}

// Cases finish in random order, so the tables wait until all have.
class Tables : public benchmark::BenchmarkReporter {
 public:
  Tables(Lab& lab, std::string title) : lab_(lab), title_(std::move(title)) {}
  bool ReportContext(const Context& /*context*/) override {
    GetOutputStream() << title_ << std::flush;
    return true;
  }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
  void Finalize() override {
    for (const Experiment& experiment : lab_.experiments()) {
      print_experiment(GetOutputStream(), experiment);
    }
  }

 private:
  Lab& lab_;
  std::string title_;
};

void measure(Lab& lab, const Options& options, const std::string& title) {
  std::size_t done = 0;
  std::size_t total = 0;
  std::string choices;
  for (const Experiment& experiment : lab.experiments()) {
    total += experiment.cases.size() *
             (experiment.repetitions != 0 ? experiment.repetitions : lab.repetitions());
    choices += " " + experiment.name;
  }
  register_cases(lab, [&] {
    if (options.progress) {
      std::cerr << "progress " + std::to_string(++done) + " " + std::to_string(total) + "\n";
    }
  });

  Tables tables(lab, title);
  JsonFile json;
  if (benchmark::RunSpecifiedBenchmarks(&tables, options.out.empty() ? nullptr : &json) == 0) {
    throw BadUsage("the filter matches no case. The experiments are:" + choices);
  }
  std::size_t failed = 0;
  for (const Experiment& experiment : lab.experiments()) {
    for (const Case& measured : experiment.cases) {
      failed += measured.failed ? 1 : 0;
    }
  }
  if (json.finished()) {
    write_results(options.out, json, lab.experiments());
  }
  require(failed == 0, std::to_string(failed) + " of its cases failed. The tables say why.");
}

}  // namespace

int run_lab(int argc, char** argv, const char* name, const char* question, void (*define)(Lab&),
            Machine (*prepare)(Lab&)) noexcept {
  try {
    obey_device_flag(std::span(argv, argc));
    const Options options = read_options(std::span(argv, argc));
    Lab lab(options.effort, options.list || options.list_tests);
    start_benchmark(argv[0], lab, options.for_benchmark);

    Machine machine;
    try {
      const Watchdog watchdog("setting up");
      machine = prepare(lab);
      define(lab);
    } catch (const OutOfMemory& refusal) {
      throw NoGpu(refusal.what());
    } catch (const Failure&) {
      if (lab.listing()) {
        open_gpu();  // This lab needs a GPU to add its cases. If there is none, say why.
      }
      throw;
    }
    if (options.list) {
      list_cases(lab);
      return 0;
    }
    if (!options.out.empty() && !can_write(options.out)) {
      throw BadUsage("cannot write " + options.out + ". Does its folder exist?");
    }
    if (!options.out.empty()) {
      refuse_foreign_files(options.out);
    }
    machine["synclab_format"] = "1";
    machine["lab"] = name;
    machine["effort"] =
        std::array{"quick", "normal", "thorough"}.at(static_cast<int>(lab.effort()));
    for (const auto& [key, value] : machine) {
      benchmark::AddCustomContext(key, value);
    }

    std::ostringstream title;
    print_wrapped(title, std::string(name) + ": " + question);
    title << '\n'
          << summarize(machine)
          << "Values are medians. _us is microseconds; cpu_pct is the whole process, in % of a "
             "core.\n";
    measure(lab, options, title.str());
    return 0;
  } catch (const BadUsage& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return kBadUsage;
  } catch (const NoGpu& error) {
    std::cerr << name << ": no usable GPU: " << error.what()
              << "\nTo study without a GPU: synclab report recorded/h100\n";
    return kNoGpu;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return kFailed;
  }
}

}  // namespace lab
