// A launch: whether it is valid, what its kernel may reach, and what it prints.
#include "launches.hpp"

#include <printf.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "../checker/hooks.hpp"
#include "../dialect/block.hpp"
#include "../dialect/launch.hpp"
#include "blocks.hpp"
#include "call_log.hpp"
#include "errors.hpp"
#include "limits.hpp"

namespace gpuless {
namespace {

constexpr std::size_t kMaxPrinted = std::size_t{8} << 20U;

struct Printed {
  std::mutex mutex;
  std::string text;
  Site launch = 0;
};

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

[[noreturn]] void fault(const char* kind, const std::string& title, const std::string& what,
                        const char* fix, const Buffer& buffer = {}) {
  const Task& task = self().task;
  report({Severity::fault,
          kind,
          title,
          {{here(), running_thread() + " " + what},
           {task.site, std::string("in the kernel ") + task.name + ", which is launched here"}},
          fix,
          "01_memcpy",
          buffer,
          {task.serial}});
  abandon_kernel();
}

// A kernel's own constants and static variables lie among the host's globals. Those are out of its
// reach if it was handed one.
bool has_host_global(const Grid& grid) {
  return std::any_of(grid.closure.begin(), grid.closure.end(), [](Address word) {
    return globals().holds(word) && buffer_at(word).kind == Memory::pageable;
  });
}

// Each %s reads the user's memory.
void watch_texts(const char* format, std::va_list values, Address code) {
  int types[32];
  const std::size_t count = std::min(parse_printf_format(format, 32, types), std::size(types));
  for (std::size_t i = 0; i < count && types[i] != (PA_DOUBLE | PA_FLAG_LONG_DOUBLE); ++i) {
    if (types[i] == PA_DOUBLE) {
      va_arg(values, double);
    } else if (const char* text = va_arg(values, const char*); types[i] == PA_STRING && text) {
      watch(text, 1, Use::read, code);
    }
  }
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

void Launch::queue(const char* name, void (*body)(void*), const void* closure, std::size_t length) {
  const Watching runtime(nullptr);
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

Range reach_or_fault(Address at, std::size_t length, Use use) {
  const Buffer buffer = buffer_at(at);
  if (buffer.range.holds(at, length)) {
    return buffer.range;
  }
  if (image().holds(at) && !(globals().holds(at) && has_host_global(running_grid()))) {
    return globals().holds(at) ? globals() : Range{image().begin, globals().begin - image().begin};
  }
  const std::string verb = writes(use) ? "writes " : "reads ";
  if (Range{address_of(dynamic_shared_memory()) - 4096, 2 * kMaxSharedBytes}.holds(at)) {
    fault("out_of_bounds", "A kernel goes out of bounds",
          verb + "beyond its " + std::to_string(running_grid().shared) +
              " bytes of dynamic shared memory",
          "The launch's third argument gives that size, in bytes.");
  }
  const Buffer host = any_buffer_at(at);
  if (const auto near = buffer_near(at); near && host.range.length == 0 && !globals().holds(at)) {
    fault("out_of_bounds", "A kernel goes out of bounds",
          verb + "byte " + std::to_string(static_cast<std::ptrdiff_t>(at - near->range.begin)),
          "Check the index against the size: the last block often has threads to spare.", *near);
  }
  fault("out_of_bounds", "A kernel uses memory that is not the GPU's",
        verb + (at < 65536 ? "through a null pointer" : "the host's memory, or nobody's"),
        "Give it memory from cudaMalloc, cudaMallocManaged or cudaMallocHost.", host);
}

void trap() {
  const Watching runtime(nullptr);
  fault("crash", "A kernel traps", "calls __trap", "");
}

void flush_kernel_output() {
  auto& printed = the<Printed>();
  const std::scoped_lock lock(printed.mutex);
  if (!printed.text.empty()) {
    std::fwrite(printed.text.data(), 1, printed.text.size(), stdout);
    printed.text.clear();
  }
}

void report_lost_output() {
  if (const auto& printed = the<Printed>(); !printed.text.empty()) {
    report({Severity::warning,
            "lost_output",
            "What a kernel printed never appears",
            {{printed.launch, "it is launched here, and nothing waits for it"}},
            "CUDA prints it when the host next waits. Call cudaDeviceSynchronize before the end.",
            "05_launch_overhead"});
  }
}

}  // namespace gpuless

using namespace gpuless;

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __wrap_printf(const char* format, ...) {
  const bool from_kernel = in_kernel();
  std::va_list values;
  va_start(values, format);
  watch_texts(format, values, GPULESS_CALLER);
  va_end(values);
  const Watching runtime(nullptr);
  va_start(values, format);
  char* text = nullptr;
  const int length = from_kernel ? vasprintf(&text, format, values) : std::vprintf(format, values);
  va_end(values);
  if (from_kernel && length >= 0) {
    auto& printed = the<Printed>();
    const std::scoped_lock lock(printed.mutex);
    printed.launch = self().task.site;
    printed.text += printed.text.size() < kMaxPrinted ? text : "";
    std::free(text);
  }
  return length;
}

// In a kernel it counts cycles, and not the process's CPU time.
extern "C" clock_t __real_clock();
extern "C" clock_t __wrap_clock() { return in_kernel() ? nanoseconds() : __real_clock(); }

// -fsanitize=bounds calls this for an array of known size, such as a __shared__ or __constant__
// one.
extern "C" void __ubsan_handle_out_of_bounds(void* /*types*/, Address index) {
  if (in_kernel()) {
    const Watching runtime(nullptr);
    fault("out_of_bounds", "A kernel goes out of bounds",
          "indexes an array with " + std::to_string(static_cast<int>(index)),
          "Check the index against the array's size.");
  }
}
// NOLINTEND(bugprone-reserved-identifier)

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
