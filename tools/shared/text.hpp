// A line of JSON in the making. The library has no std::string, since it must not need libstdc++.
#pragma once

#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace synclab {

class Text {
 public:
  Text() = default;
  ~Text() { std::free(chars_); }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;

  // NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks this one's arguments.
  __attribute__((format(printf, 2, 3))) void print(const char* format, ...) {
    if (!is_whole()) {
      return;
    }
    va_list arguments;
    va_start(arguments, format);
    const int length = std::vsnprintf(&chars_[size_], kSize - size_, format, arguments);
    va_end(arguments);
    size_ = std::min(size_ + static_cast<std::size_t>(length), kSize - 1);
  }

  // Python's text, where `at` gives each code point.
  template <typename At>
  void quote(std::size_t length, At at) {
    print("\"");
    for (std::size_t index = 0; index < std::min(length, kLongest); ++index) {
      const std::uint32_t code = at(index);
      if (code > 0xFFFF) {
        print("\\u%04x\\u%04x", 0xD7C0 + (code >> 10U), 0xDC00 + (code & 0x3FFU));
      } else {
        print(code < 0x80 && is_plain(code) ? "%c" : "\\u%04x", code);
      }
    }
    print("\"");
  }

  void quote(const char* bytes) {
    print("\"");
    for (std::size_t index = 0; index < kLongest && bytes[index] != '\0'; ++index) {
      const unsigned code = static_cast<unsigned char>(bytes[index]);
      print(is_plain(code) ? "%c" : "\\u%04x", code);
    }
    print("\"");
  }

  [[nodiscard]] bool is_whole() const { return chars_ != nullptr && size_ < kSize - 1; }
  [[nodiscard]] const char* c_str() const { return chars_ != nullptr ? chars_ : ""; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  static constexpr std::size_t kSize = 8192, kLongest = 1000;
  static bool is_plain(unsigned code) { return code >= ' ' && code != '"' && code != '\\'; }

  // Not on the stack, since the program's threads may have little.
  char* chars_ = static_cast<char*>(std::calloc(kSize, 1));
  std::size_t size_ = 0;
};

}  // namespace synclab
