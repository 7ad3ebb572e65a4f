#include "problems.hpp"

#include <cstdlib>
#include <mutex>
#include <set>

#include "actor.hpp"

namespace gpuless {
namespace {

struct Reported {
  SpinLock lock;
  std::set<std::string> keys;
};

}  // namespace

void report(const Problem& problem) {
  const Watching runtime(nullptr);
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
