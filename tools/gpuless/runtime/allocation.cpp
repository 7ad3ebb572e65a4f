// Allocating and freeing, and which of those calls make the host wait.
#include "allocation.hpp"

#include <sys/mman.h>

#include "../checker/shadow.hpp"
#include "../dialect/launch.hpp"
#include "call_log.hpp"
#include "capture.hpp"
#include "errors.hpp"
#include "limits.hpp"
#include "registry.hpp"

using namespace gpuless;

namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kMaxFreed = 4096;

// The addresses of freed buffers are not used again for a while, so a stale pointer is known.
struct Heap {
  std::size_t in_use = 0;
  std::deque<std::pair<Buffer, std::shared_ptr<Op>>> freed;
  std::size_t freed_bytes = 0;
};

Range pages_of(Range range) { return {range.begin, (range.length + kPage - 1) / kPage * kPage}; }

// Unused addresses lie on both sides, so an index that is far out meets no other buffer.
std::size_t margin_of(std::size_t length) { return pages_of({0, length}).length + 16 * kPage; }

void* pointer_to(Address at) {
  return reinterpret_cast<void*>(at);  // NOLINT(performance-no-int-to-ptr)
}

Buffer allocate(void** pointer, std::size_t length, Memory kind, bool of_graph = false) {
  require(pointer != nullptr);
  *pointer = nullptr;
  if (length == 0) {
    return {};
  }
  require(length <= kDeviceBytes - the<Heap>().in_use, cudaErrorMemoryAllocation);
  const std::size_t margin = margin_of(length);
  void* pages = mmap(nullptr, 3 * margin, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, cudaErrorMemoryAllocation);
  the<Heap>().in_use += length;
  *pointer = static_cast<char*>(pages) + margin;
  const Buffer buffer{kind, {address_of(*pointer), length}, current_call().site, nullptr, of_graph};
  forget(pages_of(buffer.range));
  keep(buffer);
  admit(buffer);
  return buffer;
}

// The part of a free that happens in its turn.
void wipe(const Buffer& buffer, bool checked) {
  renew(buffer.range, Use::free, checked);
  madvise(pointer_to(buffer.range.begin), buffer.range.length, MADV_DONTNEED);
}

// The part that happens in the call. `op` is the other, if that is still to come.
void write_off(Buffer buffer, std::shared_ptr<Op> op = nullptr) {
  if (buffer.of_graph) {
    unfreed_graph_memory().erase(pointer_to(buffer.range.begin));
    return;
  }
  auto& heap = the<Heap>();
  buffer.freed = true;
  keep(buffer);
  heap.in_use -= buffer.range.length;
  heap.freed_bytes += buffer.range.length;
  heap.freed.emplace_back(buffer, std::move(op));
  while (heap.freed.size() > kMaxFreed || heap.freed_bytes > kDeviceBytes) {
    const auto& [oldest, its_op] = heap.freed.front();
    if (its_op && !its_op->done) {
      return;
    }
    const std::size_t margin = margin_of(oldest.range.length);
    drop(oldest);
    forget(pages_of(oldest.range));
    munmap(pointer_to(oldest.range.begin - margin), 3 * margin);
    heap.freed_bytes -= oldest.range.length;
    heap.freed.pop_front();
  }
}

void free_now(const Buffer& buffer, bool checked) {
  self().task.site = current_call().site;
  wipe(buffer, checked);
  self().task.site = 0;
  write_off(buffer);
}

const char* advice_for(const Buffer& buffer, const void* pointer) {
  if (buffer.freed) {
    return "It has been freed already.";
  }
  if (buffer.symbol != nullptr) {
    return "A variable is never freed.";
  }
  if (buffer.kind != Memory::pageable && buffer.range.begin != address_of(pointer)) {
    return "Give it the pointer that the allocation returned.";
  }
  switch (buffer.kind) {
    case Memory::pageable:
      return "This is not CUDA's memory. Use free or delete, if it is on the heap.";
    case Memory::registered:
      return "Use cudaHostUnregister, and then free or delete.";
    case Memory::pinned:
      return "Use cudaFreeHost.";
    default:
      return "Use cudaFree.";
  }
}

Buffer to_be_freed(const void* pointer, std::initializer_list<Memory> kinds) {
  const Buffer buffer = any_buffer_at(address_of(pointer));
  if (std::count(kinds.begin(), kinds.end(), buffer.kind) == 0 || buffer.freed ||
      buffer.symbol != nullptr || buffer.range.begin != address_of(pointer)) {
    refuse_misuse(fault_of_call("wrong_free",
                                current_call().name + std::string(" cannot free this memory"),
                                "it is called here", advice_for(buffer, pointer), buffer));
  }
  return buffer;
}

void wait_before_freeing() {
  forbid_unsafe_call();
  wait(everything(), "for every stream, as an H100 does before it frees", Promise::seen);
}

void allocate_in_turn(void** pointer, std::size_t length, cudaStream_t handle) {
  Stream& stream = find_stream(handle);
  submit(stream, allocation_node(pointer, length, stream.captured.capture != nullptr));
}

}  // namespace

namespace gpuless {

Node allocation_node(void** pointer, std::size_t length, bool of_graph) {
  const Buffer buffer = allocate(pointer, length, Memory::pooled, of_graph);
  return {cudaGraphNodeTypeMemAlloc,
          job_of_call(unless_faulted([=] { renew(buffer.range, Use::allocate, true); })), *pointer};
}

Node free_node(void* pointer, bool of_graph) {
  const Buffer buffer = to_be_freed(pointer, {Memory::device, Memory::pooled});
  if (of_graph && !buffer.of_graph) {
    refuse(cudaErrorInvalidValue, "a graph can free only memory that a graph allocated",
           {{buffer.site, "this is allocated outside the capture"}});
  }
  return {cudaGraphNodeTypeMemFree, job_of_call(unless_faulted([=] { wipe(buffer, true); })),
          pointer};
}

std::set<void*>& unfreed_graph_memory() { return the<std::set<void*>>(); }

Buffer locate(const void* pointer, std::size_t length) {
  require(pointer != nullptr);
  const Address at = address_of(pointer);
  if (const DeviceVariable* variable = variable_named_at(at)) {
    refuse_misuse(fault_of_call("symbol_as_pointer",
                                "In host code, the name of a device variable is no device pointer",
                                current_call().name + std::string(" is given ") + variable->name,
                                "Use cudaMemcpyToSymbol or cudaMemcpyFromSymbol, or ask "
                                "cudaGetSymbolAddress for its address."));
  }
  const Buffer buffer = buffer_at(at);
  if (buffer.kind != Memory::pageable && !buffer.range.holds(at, length)) {
    refuse_misuse(fault_of_call("out_of_bounds",
                                current_call().name + std::string(" goes out of bounds"),
                                "it is given " + std::to_string(length) + " bytes from byte " +
                                    std::to_string(at - buffer.range.begin),
                                "Check the size, which is in bytes, and the offset.", buffer));
  }
  return buffer;
}

// Stream-ordered memory outlives a reset.
void reset_memory() {
  for (const Buffer& buffer : cuda_buffers()) {
    if (buffer.kind == Memory::registered) {
      drop(buffer);
    } else if (!buffer.freed && buffer.symbol == nullptr && buffer.kind != Memory::pooled) {
      free_now(buffer, false);
    }
  }
}

Symbol::Symbol(const volatile void* variable, std::size_t length, const char* name, bool managed) {
  const Watching runtime(nullptr);
  const Buffer buffer{
      managed ? Memory::managed : Memory::device, {address_of(variable), length}, here(), name};
  keep(buffer);
  admit(buffer);
}

}  // namespace gpuless

cudaError_t cudaMalloc(void** pointer, std::size_t length) {
  return api([&] {
    forbid_unsafe_call();
    allocate(pointer, length, Memory::device);
  });
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  return api([&] {
    require(pitch != nullptr && width <= kDeviceBytes && height <= INT32_MAX);
    forbid_unsafe_call();
    *pitch = (width + kPitch - 1) / kPitch * kPitch;
    allocate(pointer, *pitch * height, Memory::device);
  });
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t length, unsigned /*flags*/) {
  return api([&] {
    forbid_unsafe_call();
    allocate(pointer, length, Memory::managed);
  });
}

// Stream-ordered memory is freed at once. For the rest, freeing behind queued work is no fault.
cudaError_t cudaFree(void* pointer) {
  return api([&] {
    if (pointer != nullptr) {
      const Buffer buffer = to_be_freed(pointer, {Memory::device, Memory::managed, Memory::pooled});
      if (buffer.kind != Memory::pooled) {
        wait_before_freeing();
      }
      free_now(buffer, buffer.kind == Memory::pooled);
    }
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t length, cudaStream_t stream) {
  return api([&] { allocate_in_turn(pointer, length, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t length, cudaMemPool_t /*pool*/,
                                    cudaStream_t stream) {
  return api([&] { allocate_in_turn(pointer, length, stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&] {
    if (pointer != nullptr) {
      Stream& in = find_stream(stream);
      if (const auto op = submit(in, free_node(pointer, in.captured.capture != nullptr))) {
        write_off(buffer_at(address_of(pointer)), op);
      }
    }
  });
}

// With one device and unified addresses, the flags change only speed.
cudaError_t cudaHostAlloc(void** pointer, std::size_t length, unsigned flags) {
  return api([&] {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    forbid_unsafe_call();
    allocate(pointer, length, Memory::pinned);
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t length) {
  return cudaHostAlloc(pointer, length, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void* pointer) {
  return api([&] {
    if (pointer != nullptr) {
      const Buffer buffer = to_be_freed(pointer, {Memory::pinned});
      wait_before_freeing();
      free_now(buffer, true);
    }
  });
}

cudaError_t cudaHostRegister(void* pointer, std::size_t length, unsigned flags) {
  if (flags > (cudaHostRegisterPortable | cudaHostRegisterMapped)) {
    unsupported("cudaHostRegister with flags other than Portable and Mapped");
  }
  return api([&] {
    require(pointer != nullptr && length != 0);
    const Buffer buffer{Memory::registered, {address_of(pointer), length}, current_call().site};
    for (const Buffer& other : cuda_buffers()) {
      require(!other.range.holds(buffer.range.begin) && !buffer.range.holds(other.range.begin),
              cudaErrorHostMemoryAlreadyRegistered);
    }
    keep(buffer);
    admit(buffer);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api([&] {
    const Buffer buffer = buffer_at(address_of(pointer));
    require(buffer.kind == Memory::registered && buffer.range.begin == address_of(pointer),
            cudaErrorHostMemoryNotRegistered);
    wait_before_freeing();
    drop(buffer);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  return api([&] {
    const Memory kind = buffer_at(address_of(host)).kind;
    require(device != nullptr && flags == 0 &&
            (kind == Memory::pinned || kind == Memory::registered));
    *device = host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&] {
    require(attributes != nullptr);
    const Buffer buffer = buffer_at(address_of(pointer));
    const bool known = buffer.kind != Memory::pageable && !buffer.freed;
    void* address = const_cast<void*>(pointer);
    *attributes = {};
    attributes->type = !known                           ? cudaMemoryTypeUnregistered
                       : buffer.on_device()             ? cudaMemoryTypeDevice
                       : buffer.kind == Memory::managed ? cudaMemoryTypeManaged
                                                        : cudaMemoryTypeHost;
    attributes->devicePointer = known ? address : nullptr;
    attributes->hostPointer = known && buffer.on_device() ? nullptr : address;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return api([&] {
    require(free != nullptr && total != nullptr);
    *total = kDeviceBytes;
    *free = kDeviceBytes - the<Heap>().in_use;
  });
}
