// MPI copies a message straight from or to another process, whose page may be protected.
#ifdef __x86_64__
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "guard.hpp"

namespace synclab::races {
namespace {

constexpr int kDeadlineMs = 10'000;

Word bytes_in(Word parts, Word count) {
  return std::accumulate(at<iovec>(parts), at<iovec>(parts) + count, Word{0},
                         [](Word sum, const iovec& part) { return sum + part.iov_len; });
}

}  // namespace

bool ask_for_pages(const SystemCall& call, long result) {
  const auto [process, own, own_parts, others, others_parts, flags] = call.arguments;
  const bool is_short =
      result > 0 && static_cast<Word>(result) <
                        std::min(bytes_in(own, own_parts), bytes_in(others, others_parts));
  const char* folder = std::getenv("SYNCLAB_RACES");  // NOLINT(concurrency-mt-unsafe)
  if ((result != -EFAULT && !is_short) || folder == nullptr) {
    return false;
  }
  const auto file = [&](const char* suffix) {
    std::array<char, PATH_MAX> path{};
    std::snprintf(path.data(), path.size(), "%s/%d%s", folder, static_cast<int>(call.arguments[0]),
                  suffix);
    return path;
  };
  const auto wanted = file(kWantedSuffix);
  std::rename(file(kWatchingSuffix).data(), wanted.data());
  for (int waited = 0; waited < kDeadlineMs && access(wanted.data(), F_OK) == 0; ++waited) {
    usleep(1000);
  }
  unlink(wanted.data());
  return true;
}

}  // namespace synclab::races
#endif
