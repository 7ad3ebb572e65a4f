// A second run must leave alone the files that the run on the GPU wrote. With SYNCLAB_SCRATCH set,
// a file outside that folder is swapped for a copy within it when it is first opened for writing.
// These take the place of the C library's functions, in libstdc++ too, and call them.
#include <dlfcn.h>
#include <fcntl.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "../checker/actor.hpp"

namespace {

namespace fs = std::filesystem;

enum class Opening : std::uint8_t { reads, changes, replaces };

std::string stand_in_for(const char* name, Opening opening) {
  static const char* const kScratch = std::getenv("SYNCLAB_SCRATCH");
  if (kScratch == nullptr) {
    return name;
  }
  std::error_code ignored;
  const fs::path file = fs::weakly_canonical(fs::absolute(name, ignored), ignored);
  const fs::path copy = fs::path(kScratch) / ("copy-" + std::to_string(fs::hash_value(file)));
  if (fs::exists(copy, ignored)) {
    return copy;
  }
  const bool is_special = fs::exists(file, ignored) && !fs::is_regular_file(file, ignored);
  if (opening == Opening::reads || is_special ||
      file.string().rfind(std::string(kScratch) + "/", 0) == 0) {
    return name;
  }
  if (opening == Opening::changes) {
    fs::copy_file(file, copy, ignored);
  }
  return copy;
}

template <typename... Rest>
std::FILE* open_stream(const char* function, const char* name, const char* mode, Rest... rest) {
  const gpuless::Watching runtime(nullptr);
  const auto next = reinterpret_cast<std::FILE* (*)(const char*, const char*, Rest...)>(
      dlsym(RTLD_NEXT, function));
  const Opening opening = mode[0] == 'w'                        ? Opening::replaces
                          : std::strpbrk(mode, "a+") != nullptr ? Opening::changes
                                                                : Opening::reads;
  return next(name != nullptr ? stand_in_for(name, opening).c_str() : nullptr, mode, rest...);
}

}  // namespace

// Linux is 64-bit here, so each function and its twin whose name ends in 64 are the same.
extern "C" {

std::FILE* fopen(const char* name, const char* mode) { return open_stream("fopen", name, mode); }
std::FILE* freopen(const char* name, const char* mode, std::FILE* stream) {
  return open_stream("freopen", name, mode, stream);
}

int open(const char* name, int flags, ...) {
  const gpuless::Watching runtime(nullptr);
  std::va_list rest;
  va_start(rest, flags);
  const auto bits = static_cast<unsigned>(flags);
  const auto has = [&](unsigned all) { return (bits & all) == all; };
  const mode_t mode = has(O_CREAT) || has(O_TMPFILE) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const Opening opening = has(O_TRUNC)                   ? Opening::replaces
                          : has(O_WRONLY) || has(O_RDWR) ? Opening::changes
                                                         : Opening::reads;
  return openat(AT_FDCWD, stand_in_for(name, opening).c_str(), flags, mode);
}

int creat(const char* name, mode_t mode) { return open(name, O_CREAT | O_WRONLY | O_TRUNC, mode); }

[[gnu::alias("fopen")]] std::FILE* fopen64(const char* name, const char* mode);
[[gnu::alias("freopen")]] std::FILE* freopen64(const char* name, const char* mode,
                                               std::FILE* stream);
[[gnu::alias("open")]] int open64(const char* name, int flags, ...);
[[gnu::alias("creat")]] int creat64(const char* name, mode_t mode);

}  // extern "C"
