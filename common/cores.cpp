#include "common/cores.hpp"

#include <algorithm>
#include <fstream>
#include <set>
#include <string>

#include "common/error.hpp"

namespace lab {
namespace {

cpu_set_t affinity() {
  cpu_set_t set{};
  check_system(sched_getaffinity(0, sizeof set, &set), "sched_getaffinity");
  return set;
}

// "max" (version 2) does not read as a number and -1 (version 1) is not positive: no limit.
std::optional<double> quota_of(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::vector<int> allowed_cores() {
  const cpu_set_t set = affinity();
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) {
      cores.push_back(core);
    }
  }
  return cores;
}

std::vector<int> separate_cores(const std::vector<int>& allowed,
                                const std::filesystem::path& root) {
  std::set<std::string> taken;
  std::vector<int> cores;
  for (auto core = allowed.rbegin(); core != allowed.rend(); ++core) {
    std::string siblings = std::to_string(*core);
    std::ifstream(root / "sys/devices/system/cpu" / ("cpu" + siblings) /
                  "topology/thread_siblings_list") >>
        siblings;
    if (taken.insert(siblings).second) {
      cores.push_back(*core);
    }
  }
  return cores;
}

std::optional<double> cpu_quota(const std::filesystem::path& root) {
  std::optional<double> least;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is id:controllers:path, and a limit anywhere along the path applies.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    for (const auto& part : std::filesystem::path(path)) {
      group /= part.relative_path();
      if (const auto quota = quota_of(group)) {
        least = std::min(*quota, least.value_or(*quota));
      }
    }
  }
  return least;
}

OnCore::OnCore(int core) : before_(affinity()) {
  cpu_set_t only{};
  CPU_SET(core, &only);
  check_system(sched_setaffinity(0, sizeof only, &only), "sched_setaffinity");
}

OnCore::~OnCore() { sched_setaffinity(0, sizeof before_, &before_); }

}  // namespace lab
