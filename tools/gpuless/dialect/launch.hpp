// What a rewritten source calls. python/synclab/gpuless/rewrite.py does the rewriting.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace gpuless {

struct KernelInfo;

// kernel<<<shape>>>(arguments) becomes (Launch(shape), kernel(arguments)), so the compiler itself
// picks the overload and converts the arguments.
class Launch {
 public:
  Launch(dim3 grid, dim3 block, std::size_t shared = 0, cudaStream_t stream = nullptr);
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  // Queues `body` for the innermost launch of this thread. Each CUDA thread gets its own copy of
  // the closure's bytes, as it does of a kernel's arguments.
  // `arguments` has the address of each, as cudaLaunchKernel takes them.
  static void queue(const KernelInfo& kernel, void (*body)(void*), const void* closure,
                    std::size_t length, const void* const* arguments);

 private:
  dim3 grid_;
  dim3 block_;
  std::size_t shared_;
  cudaStream_t stream_;
  std::uint32_t site_;
  Launch* outer_;
  bool queued_ = false;
};

// An `extern __shared__` array becomes a reference to this.
void* dynamic_shared_memory();

// Makes a __device__, __constant__ or __managed__ variable known as memory of that kind.
struct Symbol {
  Symbol(const volatile void* variable, std::size_t length, const char* name, bool managed);
};

// A statement that is only a CUDA call becomes `call, Discarded{};`.
struct Discarded {};
void operator,(cudaError_t error, Discarded);

// What the null stream means. It is set before main().
extern bool g_per_thread_default;

}  // namespace gpuless
