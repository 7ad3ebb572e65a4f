#include "common/json_file.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iomanip>
#include <sstream>

namespace lab {
namespace {

using Members = std::vector<std::string>;

std::string joined(const Members& members, const char* separator) {
  std::string text;
  for (const std::string& member : members) {
    text += (text.empty() ? "" : separator) + member;
  }
  return text;
}

// The texts are the lab's own, and CUDA's messages: none needs a control character.
auto quoted_json(std::string text) {
  std::replace_if(text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return (std::ostringstream() << std::quoted(text)).str();
}

// Seven digits are more than any measurement here has, and keep a run small enough to mail.
template <typename Value>
std::string member(const std::string& key, const Value& value) {
  std::ostringstream text;
  text << quoted_json(key) << ": " << std::boolalpha << std::setprecision(7);
  if constexpr (std::is_arithmetic_v<Value>) {
    text << value;
  } else {
    text << quoted_json(value);
  }
  return text.str();
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::ostringstream text;
  text << std::put_time(std::gmtime(&now), "%FT%T+00:00");
  return text.str();
}

// Google Benchmark 1.8 renamed the field.
std::string error_of(const auto& run) {
  if constexpr (requires { run.skip_message; }) {
    return run.skip_message;
  } else {
    return run.error_message;
  }
}

std::string row_of(const benchmark::BenchmarkReporter::Run& run) {
  // A case has one name, whatever the effort, so that any two runs can be compared.
  const std::string& name = run.run_name.function_name;
  Members row{member("name", name),
              member("family_index", run.family_index),
              member("per_family_instance_index", run.per_family_instance_index),
              member("run_name", name),
              member("run_type", "iteration"),
              member("repetitions", run.repetitions),
              member("repetition_index", run.repetition_index),
              member("threads", run.threads),
              member("iterations", run.iterations),
              member("real_time", run.GetAdjustedRealTime()),
              member("cpu_time", run.GetAdjustedCPUTime()),
              member("time_unit", benchmark::GetTimeUnitString(run.time_unit))};
  if (const std::string error = error_of(run); !error.empty()) {
    row.insert(row.end(), {member("error_occurred", true), member("error_message", error)});
  }
  for (const auto& [key, counter] : run.counters) {
    row.push_back(member(key, counter.value));
  }
  return std::string("{").append(joined(row, ",")).append("}");
}

}  // namespace

bool JsonFile::ReportContext(const Context& context) {
  const benchmark::CPUInfo& cpu = context.cpu_info;
  context_ = {member("date", utc_now()), member("num_cpus", cpu.num_cpus),
              member("mhz_per_cpu", std::lround(cpu.cycles_per_second / 1e6)),
              member("cpu_scaling_enabled", cpu.scaling == benchmark::CPUInfo::ENABLED)};
  // The machine's description, and what --benchmark_context added to it.
  for (const auto& [key, value] : *benchmark::internal::GetGlobalContext()) {
    context_.push_back(member(key, value));
  }
  return true;
}

void JsonFile::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.run_type == Run::RT_Iteration) {
      rows_.push_back(row_of(run));
    }
  }
}

std::string JsonFile::text(const std::map<std::string, std::string>& more_context) const {
  Members context = context_;
  for (const auto& [key, value] : more_context) {
    context.push_back(member(key, value));
  }
  return "{\n\"context\": {\n" + joined(context, ",\n") + "\n},\n\"benchmarks\": [\n" +
         joined(rows_, ",\n") + "\n]\n}\n";
}

}  // namespace lab
