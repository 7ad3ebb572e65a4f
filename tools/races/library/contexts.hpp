// What the library keeps on each GPU: the patches in the modules, the table and the ring.
#pragma once

#include <atomic>
#include <functional>

#include "driver.hpp"
#include "machine_code.hpp"

namespace synclab::races {

// Only newer libraries report tensor loads, and which accesses are volatile.
#ifdef SYNCLAB_NEWER_SANITIZER
inline constexpr bool kSeesMore = true;
#else
inline constexpr bool kSeesMore = false;
#endif

void patch_module(const Sanitizer_ResourceModuleData& module);
void forget_module(CUmodule module);

struct Kernel {
  const char* name = "";
  CUmodule module = nullptr;
  bool is_patched = false;
  Code code;
  Pieces constants;
  std::vector<std::pair<std::size_t, std::size_t>> parameters;  // Each one's offset and size.
};
using KernelPtr = std::shared_ptr<const Kernel>;

// Null before its first launch has ended. The other calls the driver, so not within a launch.
KernelPtr known_kernel(CUfunction function);
KernelPtr look_up_kernel(CUfunction function, CUmodule module, const char* name);

struct Collector {
  Table table{};
  Ring* ring = nullptr;
  CUdeviceptr ring_on_gpu = 0;
  CUfunction kernel = nullptr;
  std::atomic<bool> is_gone = false;

  ~Collector();
  // Queues the collection of these tags.
  [[nodiscard]] bool follow(CUstream stream, unsigned first, unsigned count) const;
};

// Made at the context's first launch. Null if the GPU has no room for it.
std::shared_ptr<Collector> collector_of(CUcontext context);
std::vector<std::shared_ptr<Collector>> all_collectors();
void forget_context(CUcontext context);

struct Record {
  Key key;
  Extent extent;
  Word constant, sum;
  std::vector<Word> words;
};
// Returns whether there was any.
bool read_ring(Ring& ring, const std::function<void(Record)>& take);

}  // namespace synclab::races
