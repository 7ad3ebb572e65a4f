#include "device.hpp"

#include "call_log.hpp"
#include "errors.hpp"

namespace gpuless {
namespace {

struct Refusal : std::exception {
  explicit Refusal(cudaError_t code) : error(code) {}
  cudaError_t error;
};

// A problem that ends the program may be found inside a call, and its report needs the lock too.
class Locked {
 public:
  Locked() {
    if (t_depth++ == 0) {
      device().mutex.lock();
    }
  }
  ~Locked() {
    if (--t_depth == 0) {
      device().mutex.unlock();
    }
  }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;

 private:
  static inline thread_local int t_depth = 0;
};

}  // namespace

cudaError_t api(const std::function<void()>& body, const char* name) {
  const Watching runtime(nullptr);
  const Site site = g_instrumented ? here() : 0;
  if (self().task.role == Role::kernel) {
    unsupported(std::string(name) + " in a kernel");
  }
  if (self().task.role != Role::host) {
    report({Severity::fault,
            "call_in_host_function",
            "A host function calls CUDA",
            {{site, std::string(name) + " is called here"},
             {self().task.site, "in the host function that is queued here"}},
            "CUDA forbids that. Have it wake a host thread, which makes the call."});
    return last_error() = cudaErrorNotPermitted;
  }
  const Locked locked;
  const Calling call(name, site);
  try {
    self().settle();
    require(device().fault == cudaSuccess, device().fault);
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    if (refusal.error != cudaErrorNotReady) {
      last_error() = refusal.error;
    }
    return refusal.error;
  }
}

void inspect(const std::function<void()>& body) {
  const Watching runtime(nullptr);
  const Locked locked;
  body();
}

void refuse(cudaError_t error) { throw Refusal(error); }

Problem fault_of_call(const char* kind, std::string title, std::string what, std::string fix,
                      const Buffer& buffer) {
  Problem problem{Severity::fault,
                  kind,
                  std::move(title),
                  {{current_call().site, std::move(what)}},
                  std::move(fix)};
  problem.buffer = buffer;
  return problem;
}

}  // namespace gpuless
