// The checker's counts of accesses, as the checks get them.
#include "accesses.hpp"

#include "checker/counts.hpp"
#include "checker/shadow.hpp"

namespace harness {

AccessCounts accesses_so_far() {
  const gpuless::Watching runtime(nullptr);
  gpuless::count_accesses();  // From the first call on.
  AccessCounts counts{true, {}, gpuless::host_accesses()};
  for (const gpuless::LaunchCounts& launch : gpuless::finished_launches()) {
    counts.launches.push_back({launch.kernel, launch.threads, launch.accesses, launch.busiest});
  }
  return counts;
}

}  // namespace harness
