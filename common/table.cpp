#include "common/table.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "common/handles.hpp"

namespace lab {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kSamplesForP99 = 300;

using Row = std::vector<std::string>;
using Cases = std::vector<const Case*>;

std::string number(double value) {
  const double size = std::abs(value);
  const bool whole = size >= 100 || value == std::round(value);
  std::ostringstream text;
  text << std::fixed << std::setprecision(whole ? 0 : 1 + static_cast<int>(size < 10)) << value;
  return text.str();
}

std::string shown(const Param& param) {
  if (param.key == "bytes") {
    const std::size_t bytes = std::stoull(param.value);
    if (bytes % KiB == 0) {
      return bytes % MiB == 0 ? std::to_string(bytes / MiB) + " MiB"
                              : std::to_string(bytes / KiB) + " KiB";
    }
  }
  return param.value;
}

std::string heading(const Column& column) {
  return column.kind == Column::Kind::tail ? "tail of " + column.name : column.name;
}

std::string tail_cell(const Case& measured, const std::string& name) {
  std::vector<double> all;
  for (const Outcome& outcome : measured.outcomes) {
    if (const auto found = outcome.samples.find(name); found != outcome.samples.end()) {
      all.insert(all.end(), found->second.begin(), found->second.end());
    }
  }
  if (all.empty()) {
    return "-";
  }
  return all.size() >= kSamplesForP99
             ? "p99 " + number(quantile(all, 0.99))
             : "max " + number(quantile(all, 1)) + " of " + std::to_string(all.size());
}

std::string cell(const Case& measured, const Column& column) {
  if (column.kind == Column::Kind::tail) {
    return tail_cell(measured, column.name);
  }
  std::vector<double> values;
  for (const Outcome& outcome : measured.outcomes) {
    if (const auto found = outcome.values.find(column.name); found != outcome.values.end()) {
      values.push_back(found->second);
    }
  }
  if (values.empty()) {
    return "-";
  }
  if (column.kind == Column::Kind::median) {
    return number(quantile(values, 0.5));
  }
  if (quantile(values, 0) != quantile(values, 1)) {
    return "varies";
  }
  return values.front() != 0 ? "yes" : "no";
}

// The first `labels` columns are set to the left, and the rest to the right.
void print_rows(std::ostream& out, const std::vector<Row>& rows, std::size_t labels) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      out << "  " << (i < labels ? std::left : std::right) << std::setw(static_cast<int>(widths[i]))
          << row[i];
    }
    out << '\n';
  }
}

Row first_params(const Case& measured, std::size_t count, bool keys) {
  Row row;
  for (std::size_t i = 0; i < count; ++i) {
    row.push_back(keys ? measured.params.at(i).key : shown(measured.params.at(i)));
  }
  return row;
}

void print_list(std::ostream& out, const Cases& cases, const std::vector<Column>& columns) {
  const std::size_t labels = cases.front()->params.size();
  std::vector<Row> rows{first_params(*cases.front(), labels, true)};
  for (const Column& column : columns) {
    rows.front().push_back(heading(column));
  }
  for (const Case* measured : cases) {
    Row& row = rows.emplace_back(first_params(*measured, labels, false));
    for (const Column& column : columns) {
      row.push_back(cell(*measured, column));
    }
  }
  print_rows(out, rows, labels);
}

void print_grid(std::ostream& out, const Cases& cases, const Column& column) {
  const std::size_t labels = cases.front()->params.size() - 1;
  Row across;
  for (const Case* measured : cases) {
    const std::string top = shown(measured->params.back());
    if (std::find(across.begin(), across.end(), top) == across.end()) {
      across.push_back(top);
    }
  }
  std::vector<Row> rows{first_params(*cases.front(), labels, true)};
  rows.front().insert(rows.front().end(), across.begin(), across.end());
  for (const Case* measured : cases) {
    Row left = first_params(*measured, labels, false);
    auto row = std::find_if(rows.begin() + 1, rows.end(), [&](const Row& candidate) {
      return std::equal(left.begin(), left.end(), candidate.begin());
    });
    if (row == rows.end()) {
      left.resize(labels + across.size(), "-");
      row = rows.insert(row, left);
    }
    const auto place = std::find(across.begin(), across.end(), shown(measured->params.back()));
    row->at(labels + (place - across.begin())) = cell(*measured, column);
  }
  out << "\n  " << heading(column) << ", by " << cases.front()->params.back().key << ":\n";
  print_rows(out, rows, labels);
}

// Cases often stop for one reason, which is then said once.
void print_stops(std::ostream& out, const Cases& cases) {
  std::map<std::string, Cases> by_reason;
  for (const Case* measured : cases) {
    if (!measured->stopped.empty()) {
      by_reason[measured->stopped].push_back(measured);
    }
  }
  for (const auto& [reason, stopped] : by_reason) {
    std::ostringstream text;
    text << stopped.front()->name;
    if (stopped.size() > 1) {
      text << " and " << stopped.size() - 1 << " more";
    }
    text << (stopped.front()->failed ? " FAILED: " : " ") << reason;
    print_wrapped(out, text.str(), "  ! ");
  }
}

}  // namespace

void print_wrapped(std::ostream& out, const std::string& text, const std::string& indent) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) {
    if (!line.empty() && indent.size() + line.size() + 1 + word.size() > kWidth) {
      out << indent << line << '\n';
      line.clear();
    }
    line += (line.empty() ? "" : " ") + word;
  }
  out << indent << line << '\n';
}

void print_experiment(std::ostream& out, const Experiment& experiment) {
  Cases cases;
  for (const Case& candidate : experiment.cases) {
    if (!candidate.outcomes.empty() || !candidate.stopped.empty()) {
      cases.push_back(&candidate);
    }
  }
  if (cases.empty()) {
    return;
  }
  out << '\n';
  print_wrapped(out, "[" + experiment.name + "] " + experiment.question);
  if (experiment.is_grid) {
    for (const Column& column : experiment.columns) {
      print_grid(out, cases, column);
    }
  } else {
    out << '\n';
    print_list(out, cases, experiment.columns);
  }
  print_stops(out, cases);
}

}  // namespace lab
