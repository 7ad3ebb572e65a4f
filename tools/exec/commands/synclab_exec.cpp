// `synclab exec` with no Python. Keep libsynclab_exec.so beside it, and copy the two anywhere.
// It is no shell script, since a shell changes the environment and the signals that it passes on.
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "strings.hpp"

namespace {

constexpr const char* kLibrary = "libsynclab_exec.so";
constexpr const char* kUsage =
    "Usage: synclab-exec [--wait adaptive|blocking|spin|yield] [--slow-polling] [--summary] [--] "
    "COMMAND...";

struct Options {
  const char* wait = "adaptive";
  bool slow_polling = false;
  bool summary = false;
  char** command = nullptr;
};

[[noreturn]] void refuse(const char* reason, const char* subject, const char* remedy = kUsage) {
  std::fprintf(stderr, "synclab-exec: %s%s. %s\n", reason, subject, remedy);
  std::exit(2);
}

Options parse(char** words) {
  Options options;
  while (*words != nullptr && **words == '-') {
    const char* word = *words++;
    const std::string_view flag = word;
    if (flag == "--") {
      break;
    }
    if (flag == "--wait") {
      if (*words == nullptr) {
        refuse("--wait needs a value", "");
      }
      options.wait = *words++;
    } else if (flag.rfind("--wait=", 0) == 0) {
      options.wait = word + flag.find('=') + 1;
    } else if (flag == "--slow-polling") {
      options.slow_polling = true;
    } else if (flag == "--summary") {
      options.summary = true;
    } else if (flag == "--help") {
      std::puts(kUsage);
      std::exit(0);
    } else {
      refuse("there is no flag ", word);
    }
  }
  if (const std::string_view wait = options.wait;
      wait != "adaptive" && wait != "blocking" && wait != "spin" && wait != "yield") {
    refuse("there is no wait ", options.wait);
  }
  if (*words == nullptr) {
    refuse("name a command", "");
  }
  options.command = words;
  return options;
}

bool mentions(const char* variable, const char* text) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::strstr(value, text) != nullptr;
}

void append(const char* variable, const char* entry) {
  const char* before = std::getenv(variable);
  setenv(variable, before == nullptr || *before == '\0' ? entry : joined(before, ":", entry), 1);
}

void preload(const char* folder, const char* library) {
  if (std::strpbrk(folder, ":;") != nullptr) {
    refuse("the loader cannot read the path ", library, "Move it to one with no : or ;");
  }
  const bool has_space = std::strchr(folder, ' ') != nullptr;  // LD_PRELOAD is split at spaces.
  if (has_space) {
    append("LD_LIBRARY_PATH", folder);
  }
  append("LD_PRELOAD", has_space ? kLibrary : library);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const Options options = parse(argv + 1);
  const char* folder = own_folder();
  const char* library = joined(folder, "/", kLibrary);
  if (access(library, F_OK) != 0) {
    refuse(library, " is missing", "Keep it beside this launcher.");
  }
  // Loading the driver starts nothing: that takes cuInit.
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) {
    if (!mentions("LD_PRELOAD", kLibrary)) {
      preload(folder, library);
    }
    // AddressSanitizer would stop a program in which another library is loaded first.
    if (!mentions("ASAN_OPTIONS", "verify_asan_link_order")) {
      append("ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    setenv("SYNCLAB_WAIT", options.wait, 1);
    setenv("SYNCLAB_SLOW_POLLING", options.slow_polling ? "1" : "0", 1);
    setenv("SYNCLAB_SUMMARY", options.summary ? "1" : "0", 1);
  } else if (options.summary) {
    std::fputs("synclab exec: there is no NVIDIA driver, so nothing is changed.\n", stderr);
  }
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): running it is its job.
  execvp(options.command[0], options.command);
  const int error = errno;
  std::fprintf(stderr, "synclab-exec: %s: %s\n", options.command[0], std::strerror(error));
  return error == ENOENT ? 127 : 126;
}
