// How a run ends. Each verdict prints its feedback, writes the result and ends the process at once,
// from any thread: an answer may be stuck, and cannot be unwound.
#pragma once

#include <cstdint>
#include <string>

namespace harness {

struct Exercise {
  const char* name;
  const char* lesson;  // The folder under labs/ that explains it.
};

// `result_file` may be null.
void report_on(Exercise exercise, std::uint64_t seed, const char* result_file);

// The grader's secret for a verdict or a CHECK, which shows that the harness wrote it and not the
// answer. It is empty if no grader started the program.
std::string key_for(const std::string& name);

// Whether report_on() has been called.
bool judging();

// It costs no mark, and is added to the feedback of a pass.
void warn(const std::string& text);

[[noreturn]] void pass();

// `check` is a short name for the rule that was broken, and `seen` is a printf format.
[[noreturn, gnu::format(printf, 2, 3)]] void fail(const char* check, const char* seen, ...);

// The same, for a fault that another lesson than the exercise's own explains.
[[noreturn]] void fail_with_lesson(const char* lesson, const char* check, const char* seen);

// The machine misbehaved, so nothing is known about the answer.
[[noreturn]] void inconclusive(const char* check, const char* seen);

// While one exists, the code under watch is the harness's own, and fail() is inconclusive instead.
struct Control {
  Control();
  ~Control();
};

// The answer asked the GPU-less runtime for something that it does not model.
[[noreturn]] void unsupported(const char* call);

}  // namespace harness
