#include "counts.hpp"

#include <atomic>
#include <mutex>

#include "basics.hpp"

namespace gpuless {
namespace {

struct Launches {
  SpinLock lock;
  std::vector<LaunchCounts> finished;
};

std::atomic<bool> g_counting = false;
std::atomic<std::uint64_t> g_host_accesses = 0;

}  // namespace

void count_accesses() { g_counting = true; }

std::vector<LaunchCounts> finished_launches() {
  const std::scoped_lock lock(the<Launches>().lock);
  return the<Launches>().finished;
}

std::uint64_t host_accesses() { return g_host_accesses; }

void count_launch(const LaunchCounts& counts) {
  if (g_counting) {
    const std::scoped_lock lock(the<Launches>().lock);
    the<Launches>().finished.push_back(counts);
  }
}

void count_host_access(std::size_t bytes) {
  if (g_counting) {
    g_host_accesses += accesses_in(bytes);
  }
}

}  // namespace gpuless
