#include "accesses.hpp"

#include <algorithm>

#include "verdict.hpp"

namespace harness {
namespace {

constexpr std::size_t kItemsPerAccess = 16;  // The most that one access holds: a uint4 of bytes.

double share_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string who_was_busiest(const AccessCounts& counts) {
  if (counts.busiest() == counts.by_host) {
    return "The CPU";
  }
  const LaunchAccesses& launch = *std::max_element(
      counts.launches.begin(), counts.launches.end(),
      [](const auto& one, const auto& other) { return one.busiest < other.busiest; });
  if (2 * launch.busiest < counts.busiest()) {
    return "The busiest threads of your " + std::to_string(counts.launches.size()) + " launches";
  }
  return "The busiest thread of " + launch.kernel + " (which has " +
         std::to_string(launch.threads) + ")";
}

[[noreturn]] void not_parallel(const std::string& seen) {
  fail_with_lesson("kernels", "parallel",
                   (seen + " Share the work among a kernel's threads.").c_str());
}

}  // namespace

double LaunchAccesses::largest_share() const { return share_of(busiest, accesses); }

std::uint64_t AccessCounts::by_kernels() const {
  std::uint64_t total = 0;
  for (const LaunchAccesses& launch : launches) {
    total += launch.accesses;
  }
  return total;
}

std::uint64_t AccessCounts::busiest() const {
  std::uint64_t in_kernels = 0;
  for (const LaunchAccesses& launch : launches) {
    in_kernels += launch.busiest;
  }
  return std::max(in_kernels, by_host);
}

double AccessCounts::largest_share() const { return share_of(busiest(), by_kernels() + by_host); }

AccessCounts accesses_since(const AccessCounts& before) {
  AccessCounts counts = accesses_so_far();
  const auto earlier = static_cast<std::ptrdiff_t>(before.launches.size());
  counts.launches.erase(counts.launches.begin(), counts.launches.begin() + earlier);
  counts.by_host -= before.by_host;
  return counts;
}

void expect_parallel(const AccessCounts& counts, std::size_t items) {
  if (!counts.counted) {
    return;
  }
  if (counts.busiest() > items / 4) {
    const auto percent = static_cast<int>(100 * counts.largest_share());
    not_parallel(who_was_busiest(counts) + " made " + std::to_string(counts.busiest()) +
                 " accesses to memory, " + std::to_string(percent) + "% of all. For " +
                 std::to_string(items) + " items, no thread may make more than " +
                 std::to_string(items / 4) + ".");
  }
  if (counts.by_kernels() < items / kItemsPerAccess) {
    not_parallel("Your kernels made " + std::to_string(counts.by_kernels()) +
                 " accesses to memory, too few for " + std::to_string(items) + " items.");
  }
}

}  // namespace harness
