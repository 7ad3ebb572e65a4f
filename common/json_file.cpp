#include "common/json_file.hpp"

#include <iomanip>

namespace lab {
namespace {

// Google Benchmark writes `"key": value` on a line, and a double as 1.2345000000000000e+01. Seven
// digits are more than any measurement here has, and keep a run small enough to mail.
std::string shortened(const std::string& line) {
  const std::size_t colon = line.rfind("\": ");
  const std::size_t value = colon + 3;
  const bool is_double = colon != std::string::npos &&
                         line.find_first_not_of("0123456789.e+-,", value) == std::string::npos &&
                         line.find('e', value) != std::string::npos;
  if (!is_double) {
    return line;
  }
  std::ostringstream text;
  text << line.substr(0, value) << std::setprecision(7) << std::stod(line.substr(value))
       << (line.back() == ',' ? "," : "");
  return text.str();
}

}  // namespace

JsonFile::JsonFile() { json_.SetOutputStream(&text_); }

bool JsonFile::ReportContext(const Context& context) { return json_.ReportContext(context); }

void JsonFile::ReportRuns(const std::vector<Run>& runs) {
  std::vector<Run> kept;
  for (const Run& run : runs) {
    if (run.run_type == Run::RT_Iteration) {
      // A case has one name, whatever the effort, so that any two runs can be compared.
      benchmark::BenchmarkName& name = kept.emplace_back(run).run_name;
      name.iterations = name.repetitions = name.time_type = "";
    }
  }
  json_.ReportRuns(kept);
}

void JsonFile::Finalize() {
  json_.Finalize();
  finished_ = true;
}

std::string JsonFile::text(const std::string& more_context) {
  std::ostringstream out;
  bool in_context = true;
  for (std::string line; std::getline(text_ >> std::ws, line);) {
    if (line.starts_with("\"host_name\"") || line.starts_with("\"executable\"")) {
      continue;
    }
    // The context keeps its lines. After it, each repetition has one.
    out << shortened(line) << (in_context || line.starts_with('}') ? "\n" : "");
    out << (line.starts_with("\"context\"") ? more_context : "");
    in_context = in_context && !line.starts_with("\"benchmarks\"");
  }
  return out.str();
}

}  // namespace lab
