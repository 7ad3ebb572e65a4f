#include "common/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <utility>

namespace lab {
namespace {

using std::filesystem::path;

// A device or a link, such as /dev/stdout, is written as it is, and gets no files beside it.
bool is_plain(const path& file) {
  const auto status = symlink_status(file);
  return !exists(status) || is_regular_file(status);
}

path draft_of(path file) { return file += ".unfinished"; }

bool write(const path& file, const std::string& text) {
  return (std::ofstream(file) << text << std::flush).good();
}

// An earlier result is touched only once all of the new one is on the disk. It then becomes a
// numbered backup, such as NAME.json.~1~, since a measurement cannot be made again.
bool replace_all(const std::vector<std::pair<path, std::string>>& files) {
  const bool written = std::all_of(files.begin(), files.end(), [](const auto& file) {
    return write(draft_of(file.first), file.second);
  });
  int number = 1;
  const auto backup_of = [&](path file) { return file += ".~" + std::to_string(number) + "~"; };
  while (exists(backup_of(files.back().first))) {
    ++number;
  }
  for (const auto& [file, text] : files) {
    if (written && exists(file)) {
      rename(file, backup_of(file));
    }
    if (written && !text.empty()) {
      rename(draft_of(file), file);
    }
    remove(draft_of(file));
  }
  return written;
}

// Returns how many values there were.
std::ptrdiff_t list_samples(std::ostream& rows, const Case& measured) {
  std::ptrdiff_t count = 0;
  for (std::size_t repetition = 0; repetition < measured.outcomes.size(); ++repetition) {
    for (const auto& [name, values] : measured.outcomes[repetition].samples) {
      rows << measured.name << ',' << repetition << ',' << name;
      char separator = ',';
      for (const double value : values) {
        rows << std::exchange(separator, ' ') << value;
      }
      rows << '\n';
      count += std::ssize(values);
    }
  }
  return count;
}

void list_spans(std::ostream& rows, const Case& measured) {
  if (measured.outcomes.empty()) {
    return;
  }
  const Outcome& last = measured.outcomes.back();
  for (const Span& span : last.timeline) {
    rows << measured.name << ',' << span.lane << ',' << span.kind << ',' << span.label << ','
         << span.begin.count() << ',' << span.end.count() << ','
         << (span.job == Span::kNoJob ? "" : std::to_string(span.job)) << '\n';
  }
}

}  // namespace

bool can_write(const path& json) {
  const path folder = absolute(json).parent_path();
  return is_directory(folder) && !is_directory(json) &&
         access((is_plain(json) ? folder : json).c_str(), W_OK) == 0;
}

void refuse_foreign_files(const path& json) {
  for (const auto& [file, signature] :
       {std::pair{json, "\"synclab_format\""},
        {path(json).replace_extension("samples.csv"), "repetition"},
        {path(json).replace_extension("timelines.csv"), "begin_us"}}) {
    std::string start(8192, '\0');
    if (is_plain(json) && is_regular_file(file) && file_size(file) > 0) {
      std::ifstream(file).read(start.data(), std::ssize(start));
      if (start.find(signature) == std::string::npos) {
        throw BadUsage(file.string() + " is not a lab's result, and would be replaced. Move it.");
      }
    }
  }
}

void write_results(const path& json, JsonFile& rows, const std::deque<Experiment>& experiments) {
  std::ostringstream samples;
  std::ostringstream spans;
  std::ptrdiff_t values = 0;
  samples << std::fixed << std::setprecision(2);
  spans << std::fixed << std::setprecision(2);
  for (const Experiment& experiment : experiments) {
    for (const Case& measured : experiment.cases) {
      values += list_samples(samples, measured);
      list_spans(spans, measured);
    }
  }
  // With these, a reader can tell a file that was cut short.
  const auto count = [](const std::string& text) {
    return std::count(text.begin(), text.end(), '\n');
  };
  const std::map<std::string, std::string> counts{
      {"samples_rows", std::to_string(count(samples.str()))},
      {"samples_values", std::to_string(values)},
      {"timelines_rows", std::to_string(count(spans.str()))}};
  const auto csv = [&](const char* extension, const std::string& header, const std::string& lines) {
    return std::pair{path(json).replace_extension(extension), lines.empty() ? "" : header + lines};
  };
  const std::string text = rows.text(counts);
  require(is_plain(json)
              ? replace_all({csv("samples.csv", "case,repetition,name,values\n", samples.str()),
                             csv("timelines.csv", "case,lane,kind,label,begin_us,end_us,job\n",
                                 spans.str()),
                             {json, text}})
              : write(json, text),
          "cannot write " + json.string() + ". Is the disk full?");
}

}  // namespace lab
