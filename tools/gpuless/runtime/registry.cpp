#include "registry.hpp"

#include <unwind.h>

#include <algorithm>
#include <map>
#include <string>

#include "../checker/hooks.hpp"

// The linker defines these, if there are such sections.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] extern void* __start_gpuless_host[];
[[gnu::weak]] extern void* __stop_gpuless_host[];
[[gnu::weak]] extern void* __start_gpuless_device[];
[[gnu::weak]] extern void* __stop_gpuless_device[];
}
// NOLINTEND(bugprone-reserved-identifier)

namespace gpuless {
namespace {

// Where there are two copies of a definition, the device's is enrolled last, and so prevails.
struct Registry {
  std::map<std::string, KernelInfo> kernels;
  std::map<const void*, const KernelInfo*> functions;  // Of both copies.
  std::map<const KernelInfo*, void*> device_code;
  std::map<std::string, Address> first_addresses;
  std::vector<DeviceVariable> variables;
  std::map<std::string, std::size_t> shared_indices;
  std::vector<SharedVariable> shared;
};

// g++ marks the name of a type that is private to its source, and name() hides the mark.
struct Marked : std::type_info {
  static bool is_private(const std::type_info& type) { return *(type.*&Marked::__name) == '*'; }
};

std::string text_of(Key key) {
  return std::string(Marked::is_private(key.tag) ? key.source : "") + " " + key.tag.name();
}

// After the runtime's constructors, and before the user's.
[[gnu::constructor(200)]] void enrol_all() {
  const auto call = [](void* inside) {
    reinterpret_cast<void (*)()>(_Unwind_FindEnclosingFunction(inside))();
  };
  std::for_each(__start_gpuless_host, __stop_gpuless_host, call);
  std::for_each(__start_gpuless_device, __stop_gpuless_device, call);
}

}  // namespace

const KernelInfo* enrol_kernel(Key key, const char* name, void* inside, int max_threads,
                               Caller call, std::initializer_list<std::size_t> parameter_sizes) {
  const Watching runtime(nullptr);
  auto& all = the<Registry>();
  KernelInfo& kernel = all.kernels[text_of(key)];
  // A kernel cannot name itself: it may be overloaded, or hidden by its own parameter.
  void* function = _Unwind_FindEnclosingFunction(inside);
  void* first = kernel.host_function != nullptr ? kernel.host_function : function;
  kernel = {name, max_threads, kernel.static_shared, parameter_sizes, function, call, first};
  all.device_code[&kernel] = inside;
  return all.functions[function] = &kernel;
}

void enrol_variable(Key key, const char* name, const volatile void* variable, std::size_t length,
                    bool managed) {
  const Watching runtime(nullptr);
  auto& all = the<Registry>();
  const Address at = address_of(variable);
  const auto [first, is_new] = all.first_addresses.try_emplace(text_of(key), at);
  if (first->second != at) {
    all.variables.push_back({name, {at, length}, first->second});
  }
  if (is_new || first->second != at) {
    const Symbol known(variable, length, name, managed);
  }
}

void enrol_shared(Key key, const char* name, void* (*address)(), std::size_t length,
                  const std::type_info* kernel) {
  const Watching runtime(nullptr);
  auto& all = the<Registry>();
  const auto [index, is_new] = all.shared_indices.try_emplace(text_of(key), all.shared.size());
  all.shared.resize(all.shared_indices.size());
  all.shared[index->second] = {name, address, length};
  if (is_new && kernel != nullptr) {
    all.kernels[text_of({key.source, *kernel})].static_shared += length;
  }
}

void* device_copy(const KernelInfo* kernel, void* inside) {
  return the<Registry>().device_code.at(kernel) == inside ? nullptr : kernel->function;
}

const KernelInfo* find_kernel(const void* function) {
  const auto& functions = the<Registry>().functions;
  const auto found = functions.find(function);
  return found != functions.end() ? found->second : nullptr;
}

const std::vector<SharedVariable>& shared_variables() { return the<Registry>().shared; }

const DeviceVariable* variable_named_at(Address at) {
  for (const DeviceVariable& variable : the<Registry>().variables) {
    if (Range{variable.host_name, variable.on_device.length}.holds(at)) {
      return &variable;
    }
  }
  return nullptr;
}

}  // namespace gpuless

// C has no operator that a call's result could be given to.
extern "C" void gpuless_discarded(cudaError_t error) { gpuless::operator,(error, {}); }
