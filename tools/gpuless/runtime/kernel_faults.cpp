// What ends a running kernel: an access out of its reach, or a trap.
#include "kernel_faults.hpp"

#include <ctime>

#include "../checker/hooks.hpp"
#include "../dialect/block.hpp"
#include "../dialect/launch.hpp"
#include "blocks.hpp"
#include "limits.hpp"
#include "registry.hpp"
#include "shared_memory.hpp"

namespace gpuless {
namespace {

[[noreturn]] void fault(const char* kind, const std::string& title, const std::string& what,
                        const char* fix, const Buffer& buffer = {},
                        cudaError_t error = cudaErrorIllegalAddress) {
  wait_for_turn();
  const Task& task = self().task;
  report({Severity::fault,
          kind,
          title,
          {{here(), running_thread() + " " + what},
           {task.site, std::string("in the kernel ") + task.name + ", which is launched here"}},
          fix,
          buffer,
          {task.serial}});
  abandon_kernel(error);
}

// A kernel's own constants and static variables lie among the host's globals. Those are out of its
// reach if it was handed one.
bool has_host_global(const Grid& grid) {
  return std::any_of(grid.closure.begin(), grid.closure.end(), [](Address word) {
    return globals().holds(word) && buffer_at(word).kind == Memory::pageable;
  });
}

}  // namespace

Range reach_or_fault(Address at, std::size_t length, Use use) {
  if (const DeviceVariable* variable = variable_named_at(at)) {
    fault("symbol_as_pointer",
          "In host code, the name of a __device__ variable is no device pointer",
          std::string("uses the host's name for ") + variable->name,
          "Use the variable by name in the kernel, or pass what cudaGetSymbolAddress gives.");
  }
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

void overrun_shared(const std::string& name, Range variable, Address at, Use use) {
  fault("out_of_bounds", "A kernel goes out of bounds",
        (writes(use) ? "writes byte " : "reads byte ") +
            std::to_string(static_cast<std::ptrdiff_t>(at - variable.begin)) + " of " + name +
            ", which has " + std::to_string(variable.length),
        "Check the index against the array's size.");
}

void refuse_misaligned(Address at, std::size_t alignment) {
  fault("misaligned", "A kernel uses a misaligned address",
        "uses a type that must lie at a multiple of " + std::to_string(alignment) +
            " bytes, and this is " + std::to_string(at % alignment) + " past one",
        "Cast a pointer to a wider type only at an offset that is a multiple of its size.",
        buffer_at(at), cudaErrorMisalignedAddress);
}

void refuse_grid_barrier() {
  fault("crash", "A kernel syncs its grid, and its launch was not cooperative", "calls sync()",
        "Launch it with cudaLaunchCooperativeKernel, or split it into two kernels.", {},
        cudaErrorLaunchFailure);
}

void trap() {
  const Watching runtime(nullptr);
  fault("crash", "A kernel traps", "calls __trap", "", {}, cudaErrorLaunchFailure);
}

}  // namespace gpuless

using namespace gpuless;

// NOLINTBEGIN(bugprone-reserved-identifier)
// In a kernel it counts cycles, and not the process's CPU time.
extern "C" clock_t __real_clock();
extern "C" clock_t __wrap_clock() { return in_kernel() ? nanoseconds() : __real_clock(); }

// On a GPU it ends the kernel, and not the process.
extern "C" void __real___assert_fail(const char*, const char*, unsigned, const char*);
extern "C" void __wrap___assert_fail(const char* text, const char* file, unsigned line,
                                     const char* function) {
  if (in_kernel()) {
    const Watching runtime(nullptr);
    fault("crash", "A kernel's assertion fails", std::string("finds that ") + text + " is false",
          "", {}, cudaErrorAssert);
  }
  __real___assert_fail(text, file, line, function);
}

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

// -fsanitize=alignment calls this. It also makes g++ instrument `array[i] = make_float4(...)`,
// which -fsanitize=thread alone leaves out.
struct TypeMismatch {
  const char* file;
  std::uint32_t line;
  std::uint32_t column;
  const void* type;
  std::uint8_t log_alignment;
};
extern "C" void __ubsan_handle_type_mismatch_v1(const TypeMismatch* mismatch, Address at) {
  if (in_kernel() && !t_fast.stack.holds(at)) {
    const Watching runtime(nullptr);
    const std::size_t alignment = std::size_t{1} << mismatch->log_alignment;
    // Where a shared variable itself lies is g++'s choice, and not the program's.
    for (const SharedRange& variable : static_shared_ranges()) {
      at -= variable.range.holds(at) ? variable.range.begin % alignment : 0;
    }
    if (at % alignment != 0) {
      refuse_misaligned(at, alignment);
    }
  }
}
// NOLINTEND(bugprone-reserved-identifier)
