#include "settings.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "driver.hpp"

namespace synclab::exec {
namespace {

constexpr unsigned kSlowPolling = 8, kSummary = 16, kLaunchesBlock = 32, kRead = 64;
std::atomic<unsigned> packed;

unsigned bit_if(const char* variable, const char* value, unsigned bit) {
  const char* set = std::getenv(variable);
  return set != nullptr && std::strcmp(set, value) == 0 ? bit : 0;
}

// Before the program can change its environment, unless another library's constructor asks sooner.
__attribute__((constructor)) void read_environment() {
  packed = kRead | bit_if("SYNCLAB_WAIT", "spin", kSpin) | bit_if("SYNCLAB_WAIT", "yield", kYield) |
           bit_if("SYNCLAB_WAIT", "blocking", kBlocking) |
           bit_if("SYNCLAB_SLOW_POLLING", "1", kSlowPolling) |
           bit_if("SYNCLAB_SUMMARY", "1", kSummary) |
           bit_if("CUDA_LAUNCH_BLOCKING", "1", kLaunchesBlock);
}

}  // namespace

Settings settings() {
  if (packed == 0) {
    read_environment();
  }
  const unsigned bits = packed;
  return {bits & kModeBits, (bits & kSlowPolling) != 0, (bits & kSummary) != 0,
          (bits & kLaunchesBlock) != 0};
}

}  // namespace synclab::exec
