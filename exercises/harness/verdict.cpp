#include "verdict.hpp"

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

namespace harness {
namespace {

Exercise g_exercise{"", ""};
std::uint64_t g_seed = 0;
const char* g_result_file = nullptr;
std::atomic<int> g_controls = 0;
std::atomic<const std::string*> g_warning = nullptr;  // The first.

// The text may quote the answer's source or its exception, so only printable ASCII is kept.
std::string printable(std::string text) {
  for (char& letter : text) {
    letter = (letter >= ' ' && letter <= '~') || letter == '\n' ? letter : '?';
  }
  return text;
}

std::string escaped(const std::string& text) {
  std::string json;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') {
      json += '\\';
    }
    json += letter == '\n' ? 'n' : letter;
  }
  return json;
}

bool write_result(const char* verdict, const char* check, const std::string& seen,
                  const char* lesson) {
  std::FILE* file = std::fopen(g_result_file, "w");
  if (file == nullptr) {
    return false;
  }
  std::fprintf(file,
               "{\"exercise\": \"%s\", \"runtime\": \"%s\", \"seed\": %" PRIu64
               ", \"verdict\": \"%s\", \"check\": \"%s\", \"seen\": \"%s\", \"lesson\": \"%s\"}\n",
               g_exercise.name, runtime_name(), g_seed, verdict, check, escaped(seen).c_str(),
               lesson);
  return std::fclose(file) == 0;
}

[[noreturn]] void end(int status, const char* verdict, const char* check, const std::string& text,
                      const char* lesson = g_exercise.lesson) {
  static std::mutex first_verdict;
  first_verdict.lock();
  const std::string seen = printable(text);
  std::printf("%s: %s (%s runtime, seed %" PRIu64 ")\n%s\n", g_exercise.name, verdict,
              runtime_name(), g_seed, seen.c_str());
  if (status == 1) {
    std::printf("The check was \"%s\". The lesson is labs/%s/README.md.\n", check, lesson);
  }
  if (g_result_file != nullptr && !write_result(verdict, check, seen, lesson)) {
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
    inconclusive("control", "A trial with a known outcome hung, or met an error.");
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
  end(1, "fail", check, text.data() + (where.empty() ? "" : "\n" + where));
}

void fail_with_lesson(const char* lesson, const char* check, const char* seen) {
  end(1, "fail", check, seen, lesson);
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
