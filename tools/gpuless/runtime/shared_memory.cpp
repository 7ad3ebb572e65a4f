#include "shared_memory.hpp"

#include "../dialect/launch.hpp"
#include "limits.hpp"
#include "registry.hpp"

namespace gpuless {
namespace {

// reach_or_fault() takes the unused bytes on both sides for an overrun.
struct DynamicMemory {
  alignas(1024) char before[4096];
  char bytes[2 * kMaxSharedBytes];
};

std::string dynamic_name() {
  std::set<std::string> names;
  for (const SharedVariable& variable : shared_variables()) {
    if (variable.length == 0) {
      names.insert(variable.name);
    }
  }
  // They all begin at the same byte, so an access does not tell them apart.
  return "the dynamic shared " + (names.size() == 1 ? "array " + *names.begin() : "memory");
}

}  // namespace

const std::vector<SharedRange>& static_shared_ranges() {
  thread_local const std::vector<SharedRange> kRanges = [] {
    std::vector<SharedRange> all;
    for (const SharedVariable& variable : shared_variables()) {
      if (variable.length != 0) {
        all.push_back({std::string("the shared variable ") + variable.name,
                       {address_of(variable.address()), variable.length}});
      }
    }
    return all;
  }();
  return kRanges;
}

SharedRange dynamic_shared_range(std::size_t length) {
  static const std::string* const kName = new std::string(dynamic_name());
  return {*kName, {address_of(dynamic_shared_memory()), length}};
}

void* dynamic_shared_memory() {
  const Watching runtime(nullptr);
  thread_local const std::unique_ptr<DynamicMemory> kMemory(new DynamicMemory);
  return kMemory->bytes;
}

}  // namespace gpuless
