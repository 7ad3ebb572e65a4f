// MPI copies a message straight from or to another process, whose page may be protected.
#ifdef __x86_64__
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "guard.hpp"

namespace synclab::races {
namespace {

constexpr int kDeadlineMs = 10'000;
constexpr std::size_t kMaxMapsBytes = 64U << 20U;

Word bytes_in(Word parts, Word count) {
  return std::accumulate(at<iovec>(parts), at<iovec>(parts) + count, Word{0},
                         [](Word sum, const iovec& part) { return sum + part.iov_len; });
}

int open_of(Word process, const char* name, int how) {
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/%s", static_cast<int>(process), name);
  return open(path.data(), how);
}

// Returns 0 if the process is not being checked.
off_t address_of_request(Word process) {
  void* memory = mmap(nullptr, kMaxMapsBytes + 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    return 0;
  }
  char* maps = static_cast<char*>(memory);
  const int file = open_of(process, "maps", O_RDONLY | O_CLOEXEC);
  std::size_t size = 0;
  for (ssize_t got = 0; file >= 0 && (got = read(file, maps + size, kMaxMapsBytes - size)) > 0;) {
    size += got;
  }
  const char* line = std::strstr(maps, kRequestName);
  while (line != nullptr && line != maps && line[-1] != '\n') {
    --line;
  }
  const off_t address = line != nullptr ? std::strtol(line, nullptr, 16) : 0;
  close(file);
  munmap(memory, kMaxMapsBytes + 1);
  return address;
}

}  // namespace

bool ask_for_pages(const SystemCall& call, long result) {
  const auto [process, own, own_parts, others, others_parts, flags] = call.arguments;
  const bool is_short =
      result > 0 && static_cast<Word>(result) <
                        std::min(bytes_in(own, own_parts), bytes_in(others, others_parts));
  const off_t address = result == -EFAULT || is_short ? address_of_request(process) : 0;
  const int memory = address != 0 ? open_of(process, "mem", O_RDWR | O_CLOEXEC) : -1;
  if (memory < 0) {
    return false;
  }
  Request request = Request::made;
  bool is_there = pwrite(memory, &request, 1, address) == 1;
  for (int waited = 0; is_there && request != Request::granted && waited < kDeadlineMs; ++waited) {
    usleep(1000);
    is_there = pread(memory, &request, 1, address) == 1;
  }
  close(memory);
  return true;
}

}  // namespace synclab::races
#endif
