// One repetition of one case: Google Benchmark's loop, and a place to put what was measured.
#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "common/clock.hpp"

namespace lab {

// A stretch of a timeline. Spans with the same `job` belong together: a launch, its kernels, and
// the wait for them.
struct Span {
  static constexpr int kNoJob = -1;

  std::string lane;
  std::string kind;  // "call", "compute" or "wait" on the host; "kernel" or "copy" on the GPU
  std::string label;
  Micros begin{};
  Micros end{};
  int job = kNoJob;
};

// What a trial leaves behind. A name carries its unit: wake_us, cpu_pct.
struct Outcome {
  std::map<std::string, double> values;
  std::map<std::string, std::vector<double>> samples;
  std::vector<Span> timeline;
};

class Trial {
 public:
  Trial(benchmark::State& state, std::size_t repetition) : state_(state), repetition_(repetition) {}

  // for (auto _ : trial) runs the number of iterations that the case was added with.
  auto begin() { return state_.begin(); }
  auto end() { return state_.end(); }
  [[nodiscard]] std::size_t iterations() const { return state_.max_iterations; }

  // Counts from 0. As a seed, it gives the cases under comparison the same random inputs.
  [[nodiscard]] unsigned repetition() const { return repetition_; }

  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void set(const std::string& name, Number value) {
    outcome_.values[name] = static_cast<double>(value);
  }
  void set(const std::string& name, Micros value) { set(name, value.count()); }

  // Keeps the raw sample. The median of a trial's samples becomes its value for `name`.
  void sample(const std::string& name, Micros value) {
    outcome_.samples[name].push_back(value.count());
  }

  void keep_timeline(std::vector<Span> spans) { outcome_.timeline = std::move(spans); }

  // Hands the values to Google Benchmark as counters.
  Outcome finish();

 private:
  benchmark::State& state_;
  std::size_t repetition_;
  Outcome outcome_;
};

// Interpolates between the two nearest values. `values` must not be empty.
double quantile(std::vector<double> values, double fraction);
Micros median(const std::vector<Micros>& values);

}  // namespace lab
