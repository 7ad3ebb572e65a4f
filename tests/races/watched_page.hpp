// Right programs for the stand-in: `watched_page NAME`. Each uses the rest of a pinned page while a
// download to its first bytes is pending. Its status is 0 if that went as it would unwatched.
#pragma once

#include <array>
#include <map>
#include <string>

constexpr int kNotHere = 77;

inline char* rest = nullptr;
inline std::array<int, 2> ends;  // Four bytes wait at the first.
inline std::map<std::string, bool (*)()> ways;

void start_cuda();  // main does it, unless the name begins with before_cuda.
void download();

#define WAY(name)                                           \
  bool name();                                              \
  const bool has_##name = ways.emplace(#name, name).second; \
  bool name()
