// The text of a lab's JSON.
#pragma once

#include <benchmark/benchmark.h>

#include <sstream>
#include <string>
#include <vector>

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
  // `more_context` is lines of the form "key": "value",
  std::string text(const std::string& more_context);

 private:
  std::stringstream text_;
  benchmark::JSONReporter json_;
  bool finished_ = false;
};

}  // namespace lab
