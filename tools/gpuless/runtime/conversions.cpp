// What a kernel's conversion of a float gives when it is out of range. See dialect/conversions.hpp.
#include <cmath>
#include <cstdint>
#include <cstring>

#include "../checker/hooks.hpp"

namespace {

// These are the sanitizer's. An integer's `info` is log2 of its bits, doubled, plus 1 if it is
// signed. A float's is its bits.
struct Type {
  std::uint16_t kind;
  std::uint16_t info;
};
struct Conversion {
  const char* file;
  std::uint32_t line;
  std::uint32_t column;
  const Type* from;
  const Type* to;
};

template <typename Float>
double value_of(std::uint64_t bits) {
  Float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace

extern "C" {

__thread bool gpuless_is_saturated;
__thread std::uint64_t gpuless_saturated;

// As PTX's cvt does. nvcc converts to 32 bits for a char or a short, and then cuts the result.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __ubsan_handle_float_cast_overflow(const Conversion* conversion, std::uint64_t bits) {
  if (!gpuless::in_kernel() || conversion->from->info > 64) {
    return;
  }
  const bool from_double = conversion->from->info == 64;
  const double value = from_double ? value_of<double>(bits) : value_of<float>(bits);
  const bool is_signed = (conversion->to->info & 1U) != 0;
  const bool is_wide = conversion->to->info / 2 == 6;
  const std::uint64_t top = std::uint64_t{1} << (is_wide ? 63U : 31U);
  const std::uint64_t least = is_signed ? 0 - top : 0;
  const std::uint64_t most = is_signed ? top - 1 : top - 1 + top;
  std::uint64_t result = most;
  if (std::isnan(value)) {
    result = from_double || is_wide ? top : 0;
  } else if (value <= static_cast<double>(static_cast<std::int64_t>(least))) {
    result = least;
  } else if (value < static_cast<double>(most)) {
    result = static_cast<std::int64_t>(value);
  } else if (is_wide && !is_signed) {
    result ^= top;  // g++ flips this bit after it has converted a value of 2^63 or more.
  }
  gpuless_saturated = result;
  gpuless_is_saturated = true;
}

}  // extern "C"
