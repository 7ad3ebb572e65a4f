// Seeded kernel lengths. They are the same with every compiler, which the standard library's
// distributions and std::shuffle are not.
#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "common/clock.hpp"

namespace lab {

// `count` numbers from 0 to 1 in random order, one from each of `count` equal parts of that range.
// So even a short series covers the range, and repetitions differ little in their totals.
inline std::vector<double> spread_fractions(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> fractions(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double within = std::ldexp(static_cast<double>(random()), -32);
    fractions[i] = (static_cast<double>(i) + within) / static_cast<double>(count);
    std::swap(fractions[i], fractions[random() % (i + 1)]);
  }
  return fractions;
}

// From middle / factor to middle * factor. A factor of 1 gives a steady length.
inline std::vector<Micros> log_uniform_lengths(Micros middle, double factor, std::size_t count,
                                               unsigned seed) {
  std::vector<Micros> lengths;
  for (const double fraction : spread_fractions(count, seed)) {
    lengths.push_back(middle * std::pow(factor, 2 * fraction - 1));
  }
  return lengths;
}

}  // namespace lab
