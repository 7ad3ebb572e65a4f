#include "sites.hpp"

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>

// The linker defines these.
extern "C" char __executable_start[], __data_start[], _end[];  // NOLINT(bugprone-reserved-*)

namespace gpuless {
namespace {

constexpr int kDepth = 40;
constexpr std::size_t kBatch = 2000;  // Addresses in one command.

using Stack = std::vector<Address>;

struct Sites {
  SpinLock lock;
  std::map<Stack, Site> numbers;
  std::map<std::uint64_t, Site> keys;
  std::vector<Stack> stacks{1};
};

struct Lines {
  std::mutex mutex;
  std::map<Address, std::string> of;
};

// Only the user's files are compiled with line numbers, and the headers that they include.
bool is_library(const char* line) {
  for (const char* part : {"??:", ":?", "/usr/include/", "/include/c++/", "/lib/gcc/",
                           "/cuda_runtime.h:", "/vector_types.h:", "/vector_functions.hpp:"}) {
    if (std::strstr(line, part) != nullptr) {
      return true;
    }
  }
  return false;
}

Address load_address() {
  Address base = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t, void* found) {
        *static_cast<Address*>(found) = program->dlpi_addr;
        return 1;
      },
      &base);
  return base;
}

void look_up(const Stack& addresses, std::map<Address, std::string>& lines) {
  const Address base = load_address();
  std::string command = "addr2line -a -i -e /proc/" + std::to_string(getpid()) + "/exe";
  char text[4096];
  for (const Address address : addresses) {
    std::snprintf(text, sizeof text, " %zx", address - base - 1);  // Within the call.
    command += text;
  }
  std::FILE* answer = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (answer == nullptr) {
    return;
  }
  std::string* line = nullptr;
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): other threads need the same lines.
  for (std::size_t next = 0; std::fgets(text, sizeof text, answer) != nullptr;) {
    if (std::strncmp(text, "0x", 2) == 0 && next < addresses.size()) {
      line = &lines[addresses[next++]];
    } else if (line != nullptr && line->empty() && !is_library(text)) {
      *line = text + (std::strncmp(text, "./", 2) == 0 ? 2 : 0);
      line->resize(std::min(line->find(" (discriminator"), line->find('\n')));
    }
  }
  pclose(answer);
}

}  // namespace

Range image() {
  return {address_of(__executable_start), address_of(_end) - address_of(__executable_start)};
}

Range globals() { return {address_of(__data_start), address_of(_end) - address_of(__data_start)}; }

Site here() {
  void* frames[kDepth];
  Stack stack;
  for (int i = 0, depth = backtrace(frames, kDepth); i < depth; ++i) {
    if (image().holds(address_of(frames[i]))) {
      stack.push_back(address_of(frames[i]));
    }
  }
  auto& sites = the<Sites>();
  const std::scoped_lock lock(sites.lock);
  const auto [found, is_new] = sites.numbers.try_emplace(stack, sites.stacks.size());
  if (is_new) {
    sites.stacks.push_back(stack);
  }
  return found->second;
}

Site here(std::uint64_t key) {
  auto& sites = the<Sites>();
  std::unique_lock lock(sites.lock);
  if (const auto found = sites.keys.find(key); found != sites.keys.end()) {
    return found->second;
  }
  lock.unlock();
  const Site site = here();
  lock.lock();
  return sites.keys[key] = site;
}

std::vector<std::string> lines_of(const std::vector<Site>& sites) {
  std::vector<Stack> stacks;
  for (const Site site : sites) {
    const std::scoped_lock lock(the<Sites>().lock);
    stacks.push_back(the<Sites>().stacks[site]);
  }
  auto& lines = the<Lines>();
  const std::scoped_lock lock(lines.mutex);
  Stack unknown;
  for (const Stack& stack : stacks) {
    for (const Address address : stack) {
      if (lines.of.try_emplace(address).second) {
        unknown.push_back(address);
      }
    }
    if (!unknown.empty() && (unknown.size() > kBatch || &stack == &stacks.back())) {
      look_up(unknown, lines.of);
      unknown.clear();
    }
  }
  std::vector<std::string> found(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) {
    for (std::size_t frame = 0; frame < stacks[i].size() && found[i].empty(); ++frame) {
      found[i] = lines.of[stacks[i][frame]];
    }
  }
  return found;
}

}  // namespace gpuless
