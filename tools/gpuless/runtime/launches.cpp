// The ways to launch a kernel, whether a launch is valid, and a kernel's attributes.
#include "launches.hpp"

#include <cstdlib>
#include <cstring>

#include "../checker/hooks.hpp"
#include "../dialect/launch.hpp"
#include "blocks.hpp"
#include "call_log.hpp"
#include "errors.hpp"
#include "limits.hpp"
#include "nodes.hpp"
#include "registry.hpp"

using namespace gpuless;

namespace {

__thread Launch* t_launch = nullptr;

// While this is set, a call of a kernel only leaves its body and its arguments there.
__thread Grid* t_asked_for = nullptr;

auto& shared_memory_allowed() { return the<std::map<const KernelInfo*, std::size_t>>(); }

const KernelInfo& kernel_at(const void* function) {
  const KernelInfo* kernel = find_kernel(function);
  require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
  return *kernel;
}

int max_threads_of(const KernelInfo& kernel) {
  return kernel.max_threads > 0 ? std::min(kernel.max_threads, kMaxThreads) : kMaxThreads;
}

std::size_t max_dynamic_shared_of(const KernelInfo& kernel) {
  const auto allowed = shared_memory_allowed().find(&kernel);
  return allowed != shared_memory_allowed().end()
             ? allowed->second
             : kSharedBytes - std::min(kSharedBytes, kernel.static_shared);
}

int blocks_per_multiprocessor(const KernelInfo& kernel, int threads, std::size_t dynamic_shared) {
  const std::size_t shared = std::max<std::size_t>(kernel.static_shared + dynamic_shared, 1);
  return static_cast<int>(
      std::min<std::size_t>(2 * kMaxThreads / std::max(threads, 64), kMaxSharedBytes / shared));
}

bool fits(dim3 size, const int (&most)[3]) {
  const unsigned sides[] = {size.x, size.y, size.z};
  return std::equal(sides, sides + 3, most, [](unsigned side, int limit) {
    return side >= 1 && side <= static_cast<unsigned>(limit);
  });
}

std::size_t count_of(dim3 size) { return std::size_t{size.x} * size.y * size.z; }

void check_shape(const KernelInfo& kernel, const Grid& grid) {
  using std::to_string;
  const auto text = [](dim3 size) {
    return to_string(size.x) + " x " + to_string(size.y) + " x " + to_string(size.z);
  };
  if (!fits(grid.threads, kMaxBlock) || count_of(grid.threads) > kMaxThreads) {
    refuse(cudaErrorInvalidConfiguration,
           "a block holds 1 to 1,024 threads, at most 64 deep, and this has " + text(grid.threads));
  }
  if (!fits(grid.blocks, kMaxGrid)) {
    refuse(cudaErrorInvalidConfiguration, "no grid can have " + text(grid.blocks) + " blocks");
  }
  const auto threads = static_cast<int>(count_of(grid.threads));
  const std::string name = kernel.name;
  if (threads > max_threads_of(kernel)) {
    refuse(cudaErrorInvalidValue, "a block has " + to_string(threads) + " threads, and " + name +
                                      "'s __launch_bounds__ allow " +
                                      to_string(kernel.max_threads));
  }
  if (grid.shared > max_dynamic_shared_of(kernel)) {
    refuse(cudaErrorInvalidValue,
           "it asks for " + to_string(grid.shared) + " bytes of dynamic shared memory. " + name +
               " has " + to_string(kernel.static_shared) + " static bytes, and may add " +
               to_string(max_dynamic_shared_of(kernel)) +
               " unless cudaFuncSetAttribute allows this kernel more");
  }
  const std::size_t resident =
      std::size_t{kMultiprocessors} * blocks_per_multiprocessor(kernel, threads, grid.shared);
  if (grid.cooperative && count_of(grid.blocks) > resident) {
    if (count_of(grid.blocks) <= resident / kMultiprocessors * kLargestGpuMultiprocessors) {
      unsupported("a cooperative launch that is sized for a larger GPU than the one it reports");
    }
    refuse(cudaErrorCooperativeLaunchTooLarge, "not all its blocks can be resident at once");
  }
}

std::shared_ptr<const KernelCall> call_of(const KernelInfo& kernel, const Grid& grid,
                                          const void* const* arguments) {
  const auto call = std::make_shared<KernelCall>();
  for (const std::size_t size : kernel.parameter_sizes) {
    std::vector<char>& value = call->values.emplace_back(size);
    std::memcpy(value.data(), *arguments++, size);
    call->arguments.push_back(value.data());
  }
  call->parameters = {kernel.host_function,   grid.blocks,
                      grid.threads,           static_cast<unsigned>(grid.shared),
                      call->arguments.data(), nullptr};
  return call;
}

Node node_of(const char* name, Work work) {
  Node node{cudaGraphNodeTypeKernel, job_of_call(std::move(work))};
  node.job.task.role = Role::kernel;
  node.job.task.name = name;
  return node;
}

Node node_of(const KernelInfo& kernel, const Grid& grid, const void* const* arguments) {
  check_shape(kernel, grid);
  Node node = node_of(kernel.name, [grid](cudaError_t before) {
    return before != cudaSuccess ? before : run(grid);
  });
  node.parameters = call_of(kernel, grid, arguments);
  return node;
}

Node node_of(const void* function, Grid grid, void** arguments) {
  const KernelInfo& kernel = kernel_at(function);
  require(arguments != nullptr || kernel.parameter_sizes.empty());
  t_asked_for = &grid;
  kernel.call(arguments);
  t_asked_for = nullptr;
  return node_of(kernel, grid, arguments);
}

Grid shape(dim3 blocks, dim3 threads, std::size_t shared, bool cooperative = false) {
  Grid grid{blocks, threads, shared, nullptr, {}};
  grid.cooperative = cooperative;
  return grid;
}

void fill_in(Grid& grid, void (*body)(void*), const void* closure, std::size_t length) {
  grid.body = body;
  grid.closure.resize(length / sizeof(Address) + 1);
  std::memcpy(grid.closure.data(), closure, length);
}

void launch(cudaStream_t stream, Node node) {
  const auto op = submit(find_stream(stream), std::move(node));
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  if (op && blocking != nullptr && std::strcmp(blocking, "1") == 0) {
    wait({op}, "for its kernel, because CUDA_LAUNCH_BLOCKING is set", Promise::seen);
  }
}

}  // namespace

namespace gpuless {

void launch(cudaStream_t stream, const char* name, Work work) {
  Node node = node_of(name, std::move(work));
  node.parameters = std::make_shared<const KernelCall>();
  ::launch(stream, std::move(node));
}

void reset_kernel_attributes() { shared_memory_allowed().clear(); }

Node kernel_node(const cudaKernelNodeParams& kernel) {
  if (kernel.extra != nullptr) {
    unsupported("a kernel's arguments in the `extra` format");
  }
  return node_of(kernel.func, shape(kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes),
                 kernel.kernelParams);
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
                   std::size_t length, const void* const* arguments) {
  const Watching runtime(nullptr);
  if (t_asked_for != nullptr) {
    fill_in(*t_asked_for, body, closure, length);
    return;
  }
  if (t_launch == nullptr || t_launch->queued_) {
    report({Severity::fatal,
            "crash",
            std::string("The kernel ") + kernel.name + " is called without <<<>>>",
            {{here(), "it is defined here"}}});
    return;
  }
  Launch& asked = *t_launch;
  asked.queued_ = true;
  Grid grid = shape(asked.grid_, asked.block_, asked.shared_);
  fill_in(grid, body, closure, length);
  leave_unchecked(api(
      [&] {
        current_call().site = asked.site_;
        ::launch(asked.stream_, node_of(kernel, grid, arguments));
      },
      "the launch"));
}

}  // namespace gpuless

cudaError_t cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                             std::size_t shared, cudaStream_t stream) {
  return api([&] { launch(stream, node_of(kernel, shape(blocks, threads, shared), arguments)); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 blocks, dim3 threads,
                                        void** arguments, std::size_t shared, cudaStream_t stream) {
  return api(
      [&] { launch(stream, node_of(kernel, shape(blocks, threads, shared, true), arguments)); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return api(
      [&] {
        require(config != nullptr && (config->attrs != nullptr || config->numAttrs == 0));
        Grid grid = shape(config->gridDim, config->blockDim, config->dynamicSmemBytes);
        bool is_dependent = false;
        for (unsigned i = 0; i < config->numAttrs; ++i) {
          const cudaLaunchAttribute& attribute = config->attrs[i];
          switch (attribute.id) {
            case cudaLaunchAttributeProgrammaticStreamSerialization:
              is_dependent = attribute.val.programmaticStreamSerializationAllowed != 0;
              break;
            case cudaLaunchAttributeCooperative:
              grid.cooperative = attribute.val.cooperative != 0;
              break;
            case cudaLaunchAttributeIgnore:  // These change only speed.
            case cudaLaunchAttributeAccessPolicyWindow:
            case cudaLaunchAttributePriority:
            case cudaLaunchAttributeMemSyncDomain:
            case cudaLaunchAttributeMemSyncDomainMap:
              break;
            default:
              unsupported("a launch's attribute " + std::to_string(attribute.id) +
                          ", such as those for clusters and programmatic events");
          }
        }
        Node node = node_of(kernel, grid, arguments);
        node.is_dependent_launch = is_dependent;
        launch(config->stream, std::move(node));
      },
      "cudaLaunchKernelEx");
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api([&] {
    const KernelInfo& kernel = kernel_at(function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      if (value < 0 || kernel.static_shared + value > kMaxSharedBytes) {
        refuse(cudaErrorInvalidValue, "a block's static and dynamic shared memory may come to " +
                                          std::to_string(kMaxSharedBytes) + " bytes");
      }
      shared_memory_allowed()[&kernel] = value;
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache /*cache*/) {
  return api([&] { kernel_at(function); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api([&] {
    require(attributes != nullptr);
    const KernelInfo& kernel = kernel_at(function);
    *attributes = {};
    attributes->maxThreadsPerBlock = max_threads_of(kernel);
    attributes->sharedSizeBytes = kernel.static_shared;
    attributes->maxDynamicSharedSizeBytes = static_cast<int>(max_dynamic_shared_of(kernel));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, std::size_t shared,
                                                                   unsigned /*flags*/) {
  return api([&] {
    require(blocks != nullptr);
    *blocks = blocks_per_multiprocessor(kernel_at(function), threads, shared);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, std::size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared, 0);
}
