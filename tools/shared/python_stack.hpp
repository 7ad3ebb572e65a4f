// The calling thread's Python frames. Only that thread changes them, so they can be read while it
// is in a CUDA call, whether or not it holds the GIL.
#pragma once

#include <array>
#include <cstdint>

#include "text.hpp"

namespace synclab {

// 312 for Python 3.12, and its negative for a version that cannot be read. 0 with no Python.
int find_python();
// Says, as a JSON object, how another process can read this one's frames. False if it cannot.
bool describe_python(Text& text);

class PythonStack {
 public:
  // Keeps the innermost frames, then the user's innermost with the one that it called, and then
  // up to `callers` more of the user's. Decorators' wrappers are left out.
  explicit PythonStack(std::size_t callers = 0) : PythonStack(callers, this_thread()) {}
  static constexpr std::size_t kMaxCallers = 3;

  // Another thread's, which must stand still meanwhile. Null is a thread with no Python.
  PythonStack(std::size_t callers, const void* state);
  static const void* this_thread();

  [[nodiscard]] bool is_empty() const { return size_ == 0; }
  [[nodiscard]] std::uint64_t hash() const;
  void describe(Text& text) const;

 private:
  struct Frame {
    const void* code;
    int offset;  // Of the instruction, in bytes.
  };
  static constexpr std::size_t kMaxInner = 8;
  std::array<Frame, kMaxInner + kMaxCallers> frames_{};
  std::size_t size_ = 0;
  std::size_t callers_ = 0;  // They come last.
  bool ends_in_users_code_ = false;
};

}  // namespace synclab
