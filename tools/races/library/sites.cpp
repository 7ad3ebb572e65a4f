#include "sites.hpp"

#include <execinfo.h>
#include <link.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <set>
#include <string_view>
#include <unordered_map>

#include "../../shared/native_stack.hpp"
#include "../../shared/python_stack.hpp"
#include "instructions.hpp"

namespace synclab::races {
namespace {

constexpr std::size_t kMaxSites = 50'000;

struct Sites {
  std::mutex mutex;
  std::unordered_map<std::uint64_t, Site> numbers;
  std::vector<std::string> texts{R"({"native":[]})"};
  std::vector<std::string> modules;
  std::set<std::string, std::less<>> names;
  std::unordered_map<std::uint64_t, bool> ignored_answers;
};

Sites& sites() {
  static auto* const kSites = new Sites;  // The program's threads may outlive destructors.
  return *kSites;
}

std::int64_t module_number(const char* path) {
  const std::scoped_lock lock(sites().mutex);
  auto& modules = sites().modules;
  const auto number = std::find(modules.begin(), modules.end(), path) - modules.begin();
  if (static_cast<std::size_t>(number) == modules.size()) {
    modules.emplace_back(path);
  }
  return number;
}

template <typename Stack, typename... Arguments>
Site number_of(const Stack& stack, Arguments... arguments) {
  const std::uint64_t hash = stack.hash();
  std::unique_lock lock(sites().mutex);
  const auto found = sites().numbers.find(hash);
  if (found != sites().numbers.end() || sites().texts.size() >= kMaxSites) {
    return found != sites().numbers.end() ? found->second : 0;
  }
  lock.unlock();
  Text text;
  stack.describe(text, arguments...);
  lock.lock();
  sites().texts.push_back(text.is_whole() ? "{" + std::string(text.c_str()) + "}"
                                          : sites().texts[0]);
  return sites().numbers[hash] = static_cast<Site>(sites().texts.size() - 1);
}

bool is_autograd_thread() {
  thread_local const bool kIs = [] {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    return std::string_view(name.data()).rfind("pt_autograd", 0) == 0;
  }();
  return kIs;
}

// PyTorch runs backward() on threads of its own, while the caller waits in that line. If no other
// Python thread launches kernels, the main one is the caller, and its frames stand still.
std::atomic<const void*> main_thread;
std::atomic<bool> others_launch;
std::atomic<Site> last_launch;

bool is_in(void* address, std::initializer_list<const char*> libraries) {
  const char* module = module_at(reinterpret_cast<Address>(address));
  return std::any_of(libraries.begin(), libraries.end(),
                     [&](const char* library) { return std::strstr(module, library) != nullptr; });
}

}  // namespace

Site site_here() {
  if (const PythonStack python(PythonStack::kMaxCallers); !python.is_empty()) {
    return number_of(python);
  }
  if (is_autograd_thread() && last_launch != 0) {
    const PythonStack caller(PythonStack::kMaxCallers, others_launch ? nullptr : +main_thread);
    return caller.is_empty() ? +last_launch : number_of(caller);
  }
  return number_of(NativeStack::here(), module_number);
}

Site site_of_launch() {
  const Site site = site_here();
  if (const void* thread = PythonStack::this_thread(); thread != nullptr && !is_autograd_thread()) {
    thread_local const bool kIsMain = gettid() == getpid();
    if (kIsMain) {
      main_thread = thread;
    } else {
      others_launch = true;
    }
    last_launch = site;
  }
  return site;
}

std::string describe(Site site) {
  const std::scoped_lock lock(sites().mutex);
  return sites().texts[site];
}

std::string describe_modules() {
  const std::scoped_lock lock(sites().mutex);
  std::string list;
  for (const std::string& module : sites().modules) {
    Text text;
    text.quote(module.c_str());
    list += (list.empty() ? "" : ",") + std::string(text.c_str());
  }
  return "[" + list + "]";
}

const char* framework() {
  const char* found = "";
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
        const bool is_torch = std::strstr(library->dlpi_name, "/libtorch_python") != nullptr;
        if (is_torch || std::strstr(library->dlpi_name, "/cupy/") != nullptr) {
          *static_cast<const char**>(result) = is_torch ? "torch" : "cupy";
        }
        return is_torch ? 1 : 0;
      },
      static_cast<void*>(&found));
  return found;
}

const char* interned(const char* text) {
  const std::string_view name = text != nullptr ? text : "";
  const std::scoped_lock lock(sites().mutex);
  const auto found = sites().names.find(name);
  return (found != sites().names.end() ? found : sites().names.emplace(name).first)->c_str();
}

bool is_librarys_call() {
  std::array<void*, 24> frames{};
  const int size = backtrace(frames.data(), frames.size());
  return std::any_of(frames.begin(), frames.begin() + size, [](void* frame) {
    return is_in(frame, {"/libcudnn", "/libcublas", "/libcusolver", "/libcusparse", "/libcufft"});
  });
}

bool is_drivers_thread() {
  thread_local const bool kIs = [] {
    std::array<void*, 64> frames{};
    int index = backtrace(frames.data(), frames.size());
    while (index > 0 && is_in(frames[index - 1], {"/libc.so", "/libpthread"})) {
      --index;
    }
    return index > 0 && is_in(frames[index - 1], {"/libcuda.so"});
  }();
  return kIs;
}

// The stack is the callback's, the driver's, the runtime's one function, and then the caller.
bool answer_is_ignored() {
  const std::uint64_t hash = NativeStack::here().hash();
  std::unique_lock lock(sites().mutex);
  if (const auto found = sites().ignored_answers.find(hash);
      found != sites().ignored_answers.end()) {
    return found->second;
  }
  lock.unlock();
  std::array<void*, 24> frames{};
  const int size = backtrace(frames.data(), frames.size());
  int index = 0;
  while (index < size && !is_in(frames[index], {"/libcuda.so"})) {
    ++index;
  }
  while (index < size && is_in(frames[index], {"/libcuda.so"})) {
    ++index;
  }
  const bool is_ignored =
      index + 1 < size && discards_result(static_cast<const unsigned char*>(frames[index + 1]));
  lock.lock();
  return sites().ignored_answers[hash] = is_ignored;
}

}  // namespace synclab::races
