#include "problems.hpp"

#include <cstdlib>
#include <mutex>
#include <set>

#include "block_check.hpp"

namespace gpuless {
namespace {

struct Reported {
  SpinLock lock;
  std::set<std::string> keys;
};

}  // namespace

void report(const Problem& problem) {
  const Watching runtime(nullptr);
  if (problem.severity == Severity::fatal) {
    report_pending_in_kernel();  // They may be why it crashed.
    report_unset_reads();
  }
  std::string key = problem.kind;
  for (const Mention& mention : problem.mentions) {
    key += ' ' + std::to_string(mention.site);
  }
  std::unique_lock lock(the<Reported>().lock);
  if (the<Reported>().keys.insert(key).second || problem.severity >= Severity::fatal) {
    lock.unlock();
    deliver(problem);
  }
}

void report_for_lines(const Problem& problem, std::size_t count) {
  std::vector<Site> sites(count);
  std::transform(problem.mentions.begin(), problem.mentions.begin() + static_cast<long>(count),
                 sites.begin(), [](const Mention& mention) { return mention.site; });
  std::vector<std::string> lines = lines_of(sites);
  std::sort(lines.begin(), lines.end());
  std::string key = problem.severity == Severity::warning ? "warning" : "fault";
  for (const std::string& line : lines) {
    key += '\n' + line;
  }
  std::unique_lock lock(the<Reported>().lock);
  if (the<Reported>().keys.insert(key).second) {
    lock.unlock();
    deliver(problem);
  }
}

void unsupported(const std::string& what) {
  const Watching runtime(nullptr);
  report({Severity::unsupported, "unsupported", what, {{here(), "it is used here"}}});
  std::abort();
}

void give_up(const std::string& why) {
  report({Severity::inconclusive, "checker", why, {}});
  std::abort();
}

}  // namespace gpuless
