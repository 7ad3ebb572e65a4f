#include "kernel_output.hpp"

#include <printf.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "../checker/hooks.hpp"
#include "../checker/problems.hpp"

namespace gpuless {
namespace {

constexpr std::size_t kMaxPrinted = std::size_t{8} << 20U;

struct Printed {
  std::mutex mutex;
  std::string text;
  Site launch = 0;
};

// Each %s reads the user's memory.
void watch_texts(const char* format, std::va_list values, Address code) {
  int types[32];
  const std::size_t count = std::min(parse_printf_format(format, 32, types), std::size(types));
  for (std::size_t i = 0; i < count && types[i] != (PA_DOUBLE | PA_FLAG_LONG_DOUBLE); ++i) {
    if (types[i] == PA_DOUBLE) {
      va_arg(values, double);
    } else if (const char* text = va_arg(values, const char*); types[i] == PA_STRING && text) {
      watch(text, 1, Use::read, code);
    }
  }
}

}  // namespace

void flush_kernel_output() {
  auto& printed = the<Printed>();
  const std::scoped_lock lock(printed.mutex);
  if (!printed.text.empty()) {
    std::fwrite(printed.text.data(), 1, printed.text.size(), stdout);
    printed.text.clear();
  }
}

void report_lost_output() {
  if (const auto& printed = the<Printed>(); !printed.text.empty()) {
    report({Severity::warning,
            "lost_output",
            "What a kernel printed never appears",
            {{printed.launch, "it is launched here, and nothing waits for it"}},
            "CUDA prints it when the host next waits. Call cudaDeviceSynchronize before the end."});
  }
}

}  // namespace gpuless

using namespace gpuless;

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap_printf(const char* format, ...) {
  const bool from_kernel = in_kernel();
  std::va_list values;
  va_start(values, format);
  watch_texts(format, values, GPULESS_CALLER);
  va_end(values);
  const Watching runtime(nullptr);
  if (from_kernel) {
    wait_for_turn();
  }
  va_start(values, format);
  char* text = nullptr;
  const int length = from_kernel ? vasprintf(&text, format, values) : std::vprintf(format, values);
  va_end(values);
  if (from_kernel && length >= 0) {
    auto& printed = the<Printed>();
    const std::scoped_lock lock(printed.mutex);
    printed.launch = self().task.site;
    printed.text += printed.text.size() < kMaxPrinted ? text : "";
    std::free(text);
  }
  return length;
}
