// Writes JSON. Each function returns a value's text, and takes the texts of those inside it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

namespace json {

// A control character other than a line's end becomes a question mark.
inline std::string text(const std::string& letters) {
  std::string written = "\"";
  for (const char letter : letters) {
    written += letter == '"' || letter == '\\' || letter == '\n' ? "\\" : "";
    written += letter == '\n' ? 'n' : static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
  }
  return written + '"';
}

inline std::string number(std::uint64_t value) { return std::to_string(value); }
inline std::string boolean(bool value) { return value ? "true" : "false"; }

template <typename Items, typename Write>
std::string list(const Items& items, Write write) {
  std::string written = "[";
  for (const auto& item : items) {
    written += (written.size() > 1 ? ", " : "") + write(item);
  }
  return written + "]";
}

inline std::string object(std::initializer_list<std::pair<const char*, std::string>> members) {
  std::string written =
      list(members, [](const auto& member) { return text(member.first) + ": " + member.second; });
  written.front() = '{';
  written.back() = '}';
  return written;
}

}  // namespace json
