// The text of a lab's JSON.
#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

namespace lab {

// Google Benchmark's format, with a line for each repetition. Its own reporter would add what must
// not travel (the host's name, the program's path) and the aggregates, whose NaN is not JSON.
// Nothing is written before the last case has run, so a lab that is killed or mistyped neither
// leaves half a result nor loses an earlier one.
class JsonFile : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override { finished_ = true; }
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] std::string text(const std::map<std::string, std::string>& more_context) const;

 private:
  std::vector<std::string> context_;
  std::vector<std::string> rows_;
  bool finished_ = false;
};

}  // namespace lab
