#include "contexts.hpp"

#include <sys/mman.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "sites.hpp"

namespace synclab::races {
namespace {

constexpr unsigned kShareOfMemory = 64;  // The table takes at most this part of the GPU's.
constexpr unsigned kLargestTable = 18, kBlocks = 256, kThreads = 256;

constexpr std::array kPatches{
    std::pair{SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "on_access"},
    std::pair{SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "on_async_copy"},
    std::pair{SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "on_bulk_load"},
    std::pair{SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, "on_bulk_store"},
    std::pair{SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, "on_bulk_reduction"},
#ifdef SYNCLAB_NEWER_SANITIZER
    std::pair{SANITIZER_INSTRUCTION_TMA_LOAD, "on_tensor_load"},
#endif
};

struct Contexts {
  std::mutex patching;  // The Sanitizer API asks for that.
  std::set<CUcontext> with_patches;

  std::mutex setting_up;
  std::mutex mutex;  // For the rest. Nothing is called under it.
  std::unordered_map<CUmodule, std::shared_ptr<const ModuleCode>> modules;  // If they are patched.
  std::unordered_map<CUfunction, KernelPtr> kernels;
  std::map<CUcontext, std::shared_ptr<Collector>> collectors;
};

Contexts& contexts() {
  static auto* const kContexts = new Contexts;  // The program's threads may outlive destructors.
  return *kContexts;
}

// `synclab races` puts the device's code beside the library.
std::string beside_library(const char* name) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&contexts), &self);
  const std::string path = self.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + name;
}

Pieces constants_of(const Code& code, const ModuleCode& of_module, CUmodule module) {
  CUdeviceptr address = 0;
  if ((code.constants.empty() && !code.indexes_constants) ||
      SYNCLAB_DRIVER(cuModuleGetGlobal)(&address, nullptr, module,
                                        of_module.constant_name.c_str()) != CUDA_SUCCESS) {
    return {};
  }
  const Address bank = address - of_module.constant_offset;
  Pieces pieces;
  for (const Range read : code.constants) {
    pieces.emplace_back(Range{bank + read.begin, bank + read.end}, Use::read);
  }
  if (code.indexes_constants) {
    pieces.emplace_back(Range{bank, bank + of_module.constant_bytes}, Use::read).is_partial = true;
  }
  merge(pieces);
  return pieces;
}

bool allocate_table(Table& table) {
  std::size_t available = 0;
  std::size_t total = 0;
  SYNCLAB_DRIVER(cuMemGetInfo)(&available, &total);
  CUdeviceptr address = 0;
  for (table.log2_slots = kLargestTable; table.log2_slots >= 12; --table.log2_slots) {
    if (table.bytes() <= std::min(total / kShareOfMemory, available / 4) &&
        SYNCLAB_DRIVER(cuMemAlloc)(&address, table.bytes()) == CUDA_SUCCESS) {
      table.address = address;
      return address % 4096 == 0;
    }
  }
  return false;
}

bool set_up(Collector& collector) {
  void* ring =
      mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (ring == MAP_FAILED) {
    return false;
  }
  collector.ring = static_cast<Ring*>(ring);  // Ours and not CUDA's, so it outlives the context.
  madvise(ring, sizeof(Ring), MADV_DONTFORK);
  CUstream stream = nullptr;
  CUmodule module = nullptr;
  const Table& table = collector.table;
  const auto fails = [](CUresult result) { return result != CUDA_SUCCESS; };
  return allocate_table(collector.table) &&
         !(fails(SYNCLAB_DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING)) ||
           fails(SYNCLAB_DRIVER(cuMemsetD8Async)(table.address, 0, table.bytes(), stream)) ||
           fails(SYNCLAB_DRIVER(cuStreamSynchronize)(stream)) ||
           fails(SYNCLAB_DRIVER(cuStreamDestroy)(stream)) ||
           fails(SYNCLAB_DRIVER(cuMemHostRegister)(ring, sizeof(Ring),
                                                   CU_MEMHOSTREGISTER_DEVICEMAP)) ||
           fails(SYNCLAB_DRIVER(cuMemHostGetDevicePointer)(&collector.ring_on_gpu, ring, 0)) ||
           fails(SYNCLAB_DRIVER(cuModuleLoad)(&module, beside_library("collect.fatbin").c_str())) ||
           fails(
               SYNCLAB_DRIVER(cuModuleGetFunction)(&collector.kernel, module, "synclab_collect")));
}

}  // namespace

void patch_module(const Sanitizer_ResourceModuleData& module) {
  std::unique_lock patching(contexts().patching);
  if (contexts().with_patches.insert(module.context).second) {
    sanitizerAddPatchesFromFile(beside_library("patch.fatbin").c_str(), module.context);
  }
  for (const auto& [instruction, patch] : kPatches) {
    if (sanitizerPatchInstructions(instruction, module.module, patch) != SANITIZER_SUCCESS) {
      return;
    }
  }
  if (sanitizerPatchModule(module.module) == SANITIZER_SUCCESS) {
    patching.unlock();
    auto code = std::make_shared<const ModuleCode>(
        read_cubin({module.pCubin, module.pCubin != nullptr ? module.cubinSize : 0}));
    const std::scoped_lock lock(contexts().mutex);
    contexts().modules[module.module] = std::move(code);
  }
}

void forget_module(CUmodule module) {
  const std::scoped_lock lock(contexts().mutex);
  contexts().modules.erase(module);
  for (auto entry = contexts().kernels.begin(); entry != contexts().kernels.end();) {
    entry = entry->second->module == module ? contexts().kernels.erase(entry) : std::next(entry);
  }
}

KernelPtr known_kernel(CUfunction function) {
  const std::scoped_lock lock(contexts().mutex);
  const auto found = contexts().kernels.find(function);
  return found != contexts().kernels.end() ? found->second : nullptr;
}

KernelPtr look_up_kernel(CUfunction function, CUmodule module, const char* name) {
  if (KernelPtr kernel = known_kernel(function)) {
    return kernel;
  }
  std::unique_lock lock(contexts().mutex);
  const auto found = contexts().modules.find(module);
  const auto code = found != contexts().modules.end() ? found->second : nullptr;
  lock.unlock();
  auto kernel = std::make_shared<Kernel>();
  kernel->name = name;
  kernel->module = module;
  kernel->is_patched = code && code->is_read;
  if (code && code->kernels.count(name) != 0) {
    kernel->code = code->kernels.find(name)->second;
    kernel->constants = constants_of(kernel->code, *code, module);
  }
  std::size_t offset = 0;
  std::size_t size = 0;
  while (SYNCLAB_DRIVER(cuFuncGetParamInfo)(function, kernel->parameters.size(), &offset, &size) ==
         CUDA_SUCCESS) {
    kernel->parameters.emplace_back(offset, size);
  }
  lock.lock();
  return contexts().kernels[function] = kernel;
}

Collector::~Collector() {
  if (ring != nullptr) {
    munmap(ring, sizeof(Ring));
  }
}

bool Collector::follow(CUstream stream, unsigned first, unsigned count) const {
  Table its_table = table;
  CUdeviceptr its_ring = ring_on_gpu;
  std::array<void*, 4> arguments{&its_table, &its_ring, &first, &count};
  return SYNCLAB_DRIVER(cuLaunchKernel)(kernel, kBlocks, 1, 1, kThreads, 1, 1, 0, stream,
                                        arguments.data(), nullptr) == CUDA_SUCCESS;
}

std::shared_ptr<Collector> collector_of(CUcontext context) {
  const std::scoped_lock one_at_a_time(contexts().setting_up);
  std::unique_lock lock(contexts().mutex);
  if (contexts().collectors.count(context) == 0) {
    lock.unlock();
    auto collector = std::make_shared<Collector>();
    auto mode = CU_STREAM_CAPTURE_MODE_RELAXED;  // Or these calls would break another's capture.
    SYNCLAB_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    collector->is_gone = !set_up(*collector);
    SYNCLAB_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    lock.lock();
    contexts().collectors[context] = std::move(collector);
  }
  const auto& collector = contexts().collectors[context];
  return collector->is_gone ? nullptr : collector;
}

std::vector<std::shared_ptr<Collector>> all_collectors() {
  const std::scoped_lock lock(contexts().mutex);
  std::vector<std::shared_ptr<Collector>> all;
  for (const auto& [context, collector] : contexts().collectors) {
    if (!collector->is_gone) {
      all.push_back(collector);
    }
  }
  return all;
}

void forget_context(CUcontext context) {
  const std::scoped_lock lock(contexts().patching, contexts().mutex);
  contexts().with_patches.erase(context);
  contexts().collectors.erase(context);
}

bool read_ring(Ring& ring, const std::function<void(Record)>& take) {
  const Word began = ring.tail;
  Word tail = began;
  const auto next = [&] { return std::exchange(ring.words[tail++ % Ring::kWords], 0); };
  while (tail - began < Ring::kWords &&
         __atomic_load_n(&ring.words[tail % Ring::kWords], __ATOMIC_ACQUIRE) != 0) {
    Record record{{next()}, Extent::unpacked(next()), next(), next(), {}};
    record.words.resize(record.extent.words);
    std::generate(record.words.begin(), record.words.end(), next);
    __atomic_store_n(&ring.tail, tail, __ATOMIC_RELEASE);
    take(std::move(record));
  }
  return tail != began;
}

}  // namespace synclab::races
