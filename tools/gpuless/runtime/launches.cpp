// A launch, and whether it is valid.
#include "launches.hpp"

#include <cstdlib>
#include <cstring>

#include "../checker/hooks.hpp"
#include "../dialect/launch.hpp"
#include "blocks.hpp"
#include "call_log.hpp"
#include "errors.hpp"
#include "limits.hpp"
#include "registry.hpp"

namespace gpuless {
namespace {

__thread Launch* t_launch = nullptr;
std::size_t g_shared_allowed = kSharedBytes;

bool fits(dim3 size, const int (&most)[3]) {
  const unsigned sides[] = {size.x, size.y, size.z};
  return std::equal(sides, sides + 3, most, [](unsigned side, int limit) {
    return side >= 1 && side <= static_cast<unsigned>(limit);
  });
}

// Empty if it can be launched.
std::string fault_in(dim3 grid, dim3 block) {
  const auto text = [](dim3 size) {
    return std::to_string(size.x) + " x " + std::to_string(size.y) + " x " + std::to_string(size.z);
  };
  if (!fits(block, kMaxBlock) || block.x * block.y * block.z > kMaxThreads) {
    return "a block holds 1 to 1,024 threads, at most 64 deep, and this has " + text(block);
  }
  return fits(grid, kMaxGrid) ? "" : "no grid can have " + text(grid) + " blocks";
}

}  // namespace

void launch(cudaStream_t stream, const char* name, Work work) {
  Job job = job_of_call(std::move(work));
  job.task.role = Role::kernel;
  job.task.name = name;
  const auto op = enqueue(find_stream(stream), std::move(job));
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  if (op && blocking != nullptr && std::strcmp(blocking, "1") == 0) {
    wait({op}, "for its kernel, because CUDA_LAUNCH_BLOCKING is set", Promise::seen);
  }
}

Launch::Launch(dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream)
    : grid_(grid), block_(block), shared_(shared), stream_(stream), outer_(t_launch) {
  if (in_kernel()) {
    unsupported("a launch from a kernel");
  }
  const Watching runtime(nullptr);
  site_ = here();
  t_launch = this;
}

Launch::~Launch() {
  t_launch = outer_;
  const Watching runtime(nullptr);
  if (!queued_ && std::uncaught_exceptions() == 0) {
    report({Severity::fatal,
            "crash",
            "Only a __global__ function can be launched",
            {{site_, "this one is not"}}});
  }
}

void Launch::queue(const KernelInfo& kernel, void (*body)(void*), const void* closure,
                   std::size_t length, const void* const* /*arguments*/) {
  const Watching runtime(nullptr);
  const char* name = kernel.name;
  if (t_launch == nullptr || t_launch->queued_) {
    report({Severity::fatal,
            "crash",
            std::string("The kernel ") + name + " is called without <<<>>>",
            {{here(), "it is defined here"}}});
    return;
  }
  Launch& asked = *t_launch;
  asked.queued_ = true;
  Grid grid{asked.grid_, asked.block_, asked.shared_, body, {}};
  grid.closure.resize(length / sizeof(Address) + 1);
  std::memcpy(grid.closure.data(), closure, length);
  std::string cause;
  const cudaError_t error = api(
      [&] {
        current_call().site = asked.site_;
        cause = fault_in(grid.blocks, grid.threads);
        require(cause.empty(), cudaErrorInvalidConfiguration);
        if (grid.shared > g_shared_allowed) {
          cause =
              "a block may have " + std::to_string(g_shared_allowed) + " bytes of shared memory";
          refuse(cudaErrorInvalidValue);
        }
        launch(asked.stream_, name, [grid](cudaError_t before) {
          return before != cudaSuccess || run(grid) ? before : cudaErrorIllegalAddress;
        });
      },
      "the launch");
  leave_unchecked(error, cause);
}

}  // namespace gpuless

using namespace gpuless;

cudaError_t cudaFuncSetAttribute(const void* /*kernel*/, cudaFuncAttribute attribute, int value) {
  return api([&] {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(static_cast<std::size_t>(value) <= kMaxSharedBytes);
      g_shared_allowed = std::max<std::size_t>(g_shared_allowed, value);
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* /*kernel*/, cudaFuncCache /*cache*/) {
  return api([] {});
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  cudaFuncAttributes known{};
  known.maxThreadsPerBlock = kMaxThreads;
  known.maxDynamicSharedSizeBytes = kSharedBytes;
  return answer(attributes, known);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* /*kernel*/, int threads, std::size_t /*shared*/, unsigned /*flags*/) {
  return answer(blocks, 2 * kMaxThreads / std::max(threads, 64));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, std::size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared, 0);
}
