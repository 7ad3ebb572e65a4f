#include "shared_counters.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cstddef>
#include <cstdio>
#include <cstring>

#include "../shared/text.hpp"

namespace synclab::profiler {
namespace {

std::array<char, PATH_MAX> draft;

void describe_layout() {
  Text text;
  text.print("{");
#define SYNCLAB_FIELD(type, name) text.print(R"(,["%s",%zu])", #name, sizeof(type) / sizeof(Int));
#define SYNCLAB_TABLE(table, fields)                                            \
  text.print(R"("%s":[%zu,%zu,%zu)", #table, offsetof(SharedCounters, table),   \
             shared_counters->table.size(), sizeof(shared_counters->table[0])); \
  fields(SYNCLAB_FIELD) text.print("],")
  SYNCLAB_TABLE(process, SYNCLAB_PROCESS);
  SYNCLAB_TABLE(threads, SYNCLAB_THREAD);
  SYNCLAB_TABLE(sites, SYNCLAB_SITE);
  SYNCLAB_TABLE(calls, SYNCLAB_CALL);
  SYNCLAB_TABLE(work, SYNCLAB_WORK);
  SYNCLAB_TABLE(ranges, SYNCLAB_RANGE);
  SYNCLAB_TABLE(pauses, SYNCLAB_PAUSE);
  SYNCLAB_TABLE(streaks, SYNCLAB_STREAK);
  SYNCLAB_TABLE(streams, SYNCLAB_STREAM);
  std::snprintf(shared_counters->layout.data(), shared_counters->layout.size(),
                "%.4000s\"text\":[%zu]}\n", text.c_str(), offsetof(SharedCounters, text));
}

}  // namespace

bool open_counters(const char* folder) {
  rlimit most{};
  if (getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < sizeof(SharedCounters)) {
    return false;  // Trying would kill the program.
  }
  std::snprintf(draft.data(), draft.size(), "%s/%d-%ld.new", folder, getpid(), now());
  // NOLINTNEXTLINE(bugprone-signed-bitwise)
  const int file = open(draft.data(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) {
    return false;
  }
  // With the space taken now, a disk that fills up cannot crash the program later.
  void* memory = MAP_FAILED;
  if (posix_fallocate(file, 0, sizeof(SharedCounters)) == 0) {
    // NOLINTNEXTLINE(bugprone-signed-bitwise)
    memory = mmap(nullptr, sizeof(SharedCounters), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  close(file);
  if (memory == MAP_FAILED) {
    unlink(draft.data());
    return false;
  }
  shared_counters = static_cast<SharedCounters*>(memory);
  describe_layout();
  return true;
}

void publish_counters() {
  auto name = draft;
  std::memcpy(std::strrchr(name.data(), '.'), ".bin", sizeof(".bin"));
  std::rename(draft.data(), name.data());
}

}  // namespace synclab::profiler
