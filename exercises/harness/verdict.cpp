#include "verdict.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>

#include "gate.hpp"
#include "order.hpp"
#include "shared/json.hpp"

namespace harness {
namespace {

Exercise g_exercise{"", ""};
std::uint64_t g_seed = 0;
const char* g_result_file = nullptr;
std::atomic<int> g_controls = 0;
std::atomic<const std::string*> g_warning = nullptr;  // The first.

// Holds "\nNAME KEY" for each verdict and each CHECK.
constexpr const char* kKeysFile = ".synclab-keys";
constexpr std::size_t kKeyLength = 32;
std::array<char, 1U << 16U> g_keys;

// Runs before every constructor, and so before any of the answer's code.
void take_keys() {
  if (const int file = open(kKeysFile, O_RDONLY); file >= 0) {
    if (pread(file, g_keys.data(), g_keys.size() - 1, 0) > 0) {
      unlink(kKeysFile);
    }
    close(file);
  }
}
[[gnu::used, gnu::section(".preinit_array")]] void (*g_take_keys)() = take_keys;

// Whether a text is the checks' own words and numbers, with no string that the answer could choose.
enum class Text : std::uint8_t { fixed, variable };

bool takes_a_string(std::string_view format) {
  for (auto at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    at = format.find_first_not_of("-+ #0123456789.*hljztL", at + 1);
    if (at == std::string_view::npos || format[at] == 's') {
      return true;
    }
  }
  return false;
}

// The text may quote the answer's source or its exception, so only printable ASCII is kept.
std::string printable(std::string text) {
  for (char& letter : text) {
    letter = (letter >= ' ' && letter <= '~') || letter == '\n' ? letter : '?';
  }
  return text;
}

bool write_result(const char* verdict, const char* check, const std::string& seen, Text kind,
                  const char* lesson) {
  std::FILE* file = std::fopen(g_result_file, "w");
  if (file == nullptr) {
    return false;
  }
  const std::string result =
      json::object({{"exercise", json::text(g_exercise.name)},
                    {"runtime", json::text(runtime_name())},
                    {"seed", json::number(g_seed)},
                    {"verdict", json::text(verdict)},
                    {"check", json::text(check)},
                    {"seen", json::text(seen)},
                    {"lesson", json::text(lesson)},
                    {"text", json::text(kind == Text::fixed ? "fixed" : "variable")},
                    {"key", json::text(key_for(verdict))}});
  std::fprintf(file, "%s\n", result.c_str());
  return std::fclose(file) == 0;
}

[[noreturn]] void end(int status, const char* verdict, const char* check, const std::string& text,
                      Text kind = Text::variable, const char* lesson = g_exercise.lesson) {
  static std::mutex first_verdict;
  first_verdict.lock();
  const std::string seen = printable(text);
  std::printf("%s: %s (%s runtime, seed %" PRIu64 ")\n%s\n", g_exercise.name, verdict,
              runtime_name(), g_seed, seen.c_str());
  if (status == 1) {
    std::printf("The check was \"%s\".%s%s\n", check, *lesson != 0 ? " Read: synclab lesson " : "",
                lesson);
  }
  if (g_result_file != nullptr && !write_result(verdict, check, seen, kind, lesson)) {
    std::perror(g_result_file);
    status = 2;
  }
  std::fflush(stdout);
  open_every_gate();  // Leave no kernel spinning for the driver to stop.
  _exit(status);
}

}  // namespace

void report_on(Exercise exercise, std::uint64_t seed, const char* result_file) {
  g_exercise = exercise;
  g_seed = seed;
  g_result_file = result_file;
}

std::string key_for(const std::string& name) {
  const std::string_view keys = g_keys.data();
  const std::size_t at = keys.find("\n" + name + " ");
  return at == std::string_view::npos ? ""
                                      : std::string(keys.substr(at + name.size() + 2, kKeyLength));
}

Control::Control() { ++g_controls; }
Control::~Control() { --g_controls; }

bool judging() { return *g_exercise.name != 0; }

void warn(const std::string& text) {
  static const std::string kFirst = text;
  g_warning = &kFirst;
}

void pass() {
  const std::string* warning = g_warning;
  end(0, "pass", "",
      "Every check passed." + (warning ? "\nA warning, which costs no mark: " + *warning : ""));
}

void fail(const char* check, const char* seen, ...) {
  if (g_controls > 0) {
    inconclusive("control", "A control, whose outcome is known, hung, or met an error.");
  }
  std::array<char, 600> text{};
  std::va_list values;
  va_start(values, seen);
  std::vsnprintf(text.data(), text.size(), seen, values);
  va_end(values);
  const std::string where = whereabouts();
  if (std::string_view(check) == "values") {  // A race, if that is the cause, says more.
    open_every_gate();
    let_races_show();
  }
  end(1, "fail", check, text.data() + (where.empty() ? "" : "\n" + where),
      takes_a_string(seen) ? Text::variable : Text::fixed);
}

void fail_with_lesson(const char* lesson, const char* check, const char* seen) {
  end(1, "fail", check, seen, Text::variable, lesson);
}

void inconclusive(const char* check, const char* seen) {
  end(3, "inconclusive", check,
      std::string(seen) + " This says nothing of your answer: try again.");
}

void unsupported(const char* call) {
  end(4, "unsupported", "unsupported",
      std::string("The GPU-less runtime does not model ") + call +
          ". This answer needs a GPU, or a person to read it.");
}

}  // namespace harness
