#include "common/trial.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace lab {

Outcome Trial::finish() {
  for (const auto& [name, samples] : outcome_.samples) {
    outcome_.values[name] = quantile(samples, 0.5);
  }
  for (const auto& [name, value] : outcome_.values) {
    require(std::isfinite(value), name + " came out as " + std::to_string(value));
  }
  state_.counters.insert(outcome_.values.begin(), outcome_.values.end());
  return std::move(outcome_);
}

double quantile(std::vector<double> values, double fraction) {
  require(!values.empty(), "there are no samples to take a quantile of");
  std::sort(values.begin(), values.end());
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   place - static_cast<double>(below));
}

Micros median(const std::vector<Micros>& values) {
  std::vector<double> counts(values.size());
  std::transform(values.begin(), values.end(), counts.begin(), std::mem_fn(&Micros::count));
  return Micros(quantile(std::move(counts), 0.5));
}

}  // namespace lab
