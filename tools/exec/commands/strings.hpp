// These programs run where there is no libstdc++, and soon become another, so they free nothing.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

inline char* joined(const char* first, const char* second, const char* third = "") {
  char* text = nullptr;
  if (asprintf(&text, "%s%s%s", first, second, third) < 0) {
    std::abort();
  }
  return text;
}

// The folder that holds this program, also if it was started through a link.
inline const char* own_folder() {
  char* path = realpath("/proc/self/exe", nullptr);
  if (path == nullptr) {
    std::perror("synclab: /proc/self/exe");
    std::exit(2);
  }
  *std::strrchr(path, '/') = '\0';
  return path;
}
