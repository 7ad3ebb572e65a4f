// What a lab writes under --benchmark_out. docs/format.md describes these files.
#pragma once

#include <benchmark/benchmark.h>

#include <filesystem>
#include <sstream>

#include "common/experiment.hpp"

namespace lab {

// Google Benchmark's JSON, less what must not travel (the host's name, the program's path) and what
// can be derived (the aggregates, whose NaN is not JSON). Nothing is written before the last case
// has run, so a lab that is killed or mistyped neither leaves half a result nor loses an earlier
// one.
class JsonFile : public benchmark::BenchmarkReporter {
 public:
  JsonFile();
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;
  [[nodiscard]] bool finished() const { return finished_; }
  void write(const std::filesystem::path& path);

 private:
  std::stringstream text_;
  benchmark::JSONReporter json_;
  bool finished_ = false;
};

// Writes NAME.samples.csv and NAME.timelines.csv beside NAME.json, where there is any such data.
void write_sidecars(const std::filesystem::path& json, const std::deque<Experiment>& experiments);

}  // namespace lab
