// What is wrong with a program, in the words in which its author reads it.
#pragma once

#include "buffers.hpp"

namespace gpuless {

enum class Severity : std::uint8_t {
  warning,  // It works on an H100, and CUDA does not promise that.
  fault,
  fatal,  // A fault after which the program cannot go on.
  unsupported,
  inconclusive
};

struct Mention {
  Site site;
  std::string what;
};

struct Problem {
  Severity severity;
  const char* kind;
  std::string title;
  std::vector<Mention> mentions;
  std::string fix{};
  Buffer buffer{};
  std::vector<std::uint64_t> serials{};  // The queued work that it concerns.
};

// Passes on the first of each kind at the same sites.
void report(const Problem& problem);

// The same, for the lines of its first `count` mentions, whatever its kind and their callers.
void report_for_lines(const Problem& problem, std::size_t count);

// The user asked for something that the runtime does not model.
[[noreturn]] void unsupported(const std::string& what);

// The checker cannot go on.
[[noreturn]] void give_up(const std::string& why);

// harness/ and program/ each define this. After a fatal problem or a later one, it never returns.
void deliver(const Problem& problem);

}  // namespace gpuless
