#include "common/experiment.hpp"

#include <algorithm>
#include <array>

namespace lab {

Experiment& Experiment::as_grid() {
  is_grid = true;
  return *this;
}

Experiment& Experiment::also_records(std::vector<std::string> counters) {
  unprinted = std::move(counters);
  return *this;
}

Experiment& Experiment::once() {
  repetitions = 1;
  return *this;
}

void Experiment::add(std::vector<Param> params, long iterations, Body body) {
  Case& added = cases.emplace_back();
  added.name = name;
  for (const Param& param : params) {
    added.name += "/" + param.key + ":" + param.value;
  }
  added.params = std::move(params);
  added.iterations = iterations;
  added.body = std::move(body);
}

void Experiment::add(std::vector<Param> params, Body body) {
  add(std::move(params), 1, [body = std::move(body)](Trial& trial) {
    for (auto _ : trial) {
      body(trial);
    }
  });
}

Experiment& Lab::experiment(std::string name, std::string question, std::vector<Column> columns) {
  Experiment& added = experiments_.emplace_back();
  added.name = std::move(name);
  added.question = std::move(question);
  added.columns = std::move(columns);
  return added;
}

long Lab::count(long normal) const {
  const std::array counts{std::max(1L, normal / 4), normal, 2 * normal};
  return counts.at(static_cast<std::size_t>(effort_));
}

int Lab::repetitions() const {
  constexpr std::array kRepetitions{3, 5, 10};
  return kRepetitions.at(static_cast<std::size_t>(effort_));
}

}  // namespace lab
