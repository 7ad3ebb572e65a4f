// Allocation, copies and memset, and which of them make the host wait.
#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <map>

#include "device.hpp"
#include "verdict.hpp"

using namespace gpuless;

namespace {

// The largest copy from pageable memory that lab 01 saw an H100 stage without waiting.
constexpr std::size_t kMostStaged = std::size_t{2} << 20U;

enum class Origin : std::uint8_t { device, pinned, registered };

struct Allocation {
  Origin origin;
  std::size_t length;
  std::shared_ptr<char> bytes;  // Queued work shares it, and so outlives a cudaFreeAsync.
};

auto& allocations() { return the<std::map<const char*, Allocation, std::less<>>>(); }

std::shared_ptr<char> borrowed(const void* pointer) {
  return {std::shared_ptr<char>(), static_cast<char*>(const_cast<void*>(pointer))};
}

std::shared_ptr<char> map_pages(std::size_t length, int protection) {
  void* pages = mmap(nullptr, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(pages != MAP_FAILED, cudaErrorMemoryAllocation);
  return {static_cast<char*>(pages), [length](char* mapped) { munmap(mapped, length); }};
}

// A device pointer leads to pages that the host cannot touch, as on a GPU. The bytes lie elsewhere.
void allocate(void** pointer, std::size_t length, Origin origin) {
  require(pointer != nullptr);
  *pointer = nullptr;
  if (length != 0) {
    const auto bytes = map_pages(length, PROT_READ | PROT_WRITE);
    const auto address = origin == Origin::device ? map_pages(length, PROT_NONE) : bytes;
    const auto both = std::make_shared<std::pair<decltype(bytes), decltype(bytes)>>(bytes, address);
    allocations()[address.get()] = {origin, length, {both, bytes.get()}};
    *pointer = address.get();
  }
}

const char* owned(const void* pointer, Origin origin, cudaError_t otherwise) {
  const auto found = allocations().find(static_cast<const char*>(pointer));
  require(found != allocations().end() && found->second.origin == origin, otherwise);
  return found->first;
}

cudaError_t wait_and_release(void* pointer, Origin origin, cudaError_t if_unknown) {
  return api([&] {
    if (pointer != nullptr || origin == Origin::registered) {
      const char* address = owned(pointer, origin, if_unknown);
      wait_for_device();
      allocations().erase(address);
    }
  });
}

void check_direction(cudaMemcpyKind kind, cudaMemoryType to, cudaMemoryType from) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  if (kind == cudaMemcpyDefault) {
    return;
  }
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  require(!to_device || to != cudaMemoryTypeUnregistered);
  require(!from_device || from != cudaMemoryTypeUnregistered);
  if (to_device != (to == cudaMemoryTypeDevice) || from_device != (from == cudaMemoryTypeDevice)) {
    harness::unsupported("a cudaMemcpy whose kind disagrees with its pointers");
  }
}

void copy(void* target, const void* source, std::size_t length, cudaMemcpyKind kind, Stream& stream,
          bool async) {
  if (length == 0) {
    return;
  }
  const Place to = locate(target, length);
  Place from = locate(source, length);
  require(to.bytes && from.bytes);
  check_direction(kind, to.type, from.type);

  const bool to_device = to.type == cudaMemoryTypeDevice;
  const bool from_device = from.type == cudaMemoryTypeDevice;
  const bool pageable =
      to.type == cudaMemoryTypeUnregistered || from.type == cudaMemoryTypeUnregistered;
  const bool staged = async && pageable && to_device && length <= kMostStaged;
  const bool waits =
      async ? (pageable && !staged) || (!to_device && !from_device) : !(to_device && from_device);
  if (stream.capture && (waits || staged)) {
    harness::unsupported("capturing a cudaMemcpyAsync of pageable memory, or from host to host");
  }
  if (staged) {
    const auto stage =
        std::make_shared<std::vector<char>>(from.bytes.get(), from.bytes.get() + length);
    from.bytes = {stage, stage->data()};
  }
  const auto op = enqueue(
      stream, unless_faulted([=] { std::memmove(to.bytes.get(), from.bytes.get(), length); }));
  if (waits) {
    wait({op}, stream.policy);
  }
}

void set(void* target, int value, std::size_t length, Stream& stream, bool async) {
  if (length == 0) {
    return;
  }
  const Place to = locate(target, length);
  require(to.bytes && to.type != cudaMemoryTypeUnregistered);
  const auto op =
      enqueue(stream, unless_faulted([=] { std::memset(to.bytes.get(), value, length); }));
  if (!async && to.type == cudaMemoryTypeHost) {
    wait({op});
  }
}

}  // namespace

Place gpuless::locate(const void* pointer, std::size_t length) {
  const char* address = static_cast<const char*>(pointer);
  if (auto found = allocations().upper_bound(address); found != allocations().begin()) {
    const auto& [begin, allocation] = *--found;
    if (const auto offset = static_cast<std::size_t>(address - begin); offset < allocation.length) {
      Place place{allocation.origin == Origin::device ? cudaMemoryTypeDevice : cudaMemoryTypeHost,
                  nullptr};
      if (length <= allocation.length - offset) {
        place.bytes = {allocation.bytes, allocation.bytes.get() + offset};
      }
      return place;
    }
  }
  return {cudaMemoryTypeUnregistered, borrowed(pointer)};
}

cudaError_t cudaMalloc(void** pointer, std::size_t length) {
  return api([&] {
    forbid_any_capture();
    allocate(pointer, length, Origin::device);
  });
}

cudaError_t cudaFree(void* pointer) {
  return wait_and_release(pointer, Origin::device, cudaErrorInvalidValue);
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t length, cudaStream_t stream) {
  return api([&] {
    if (find_stream(stream).capture) {
      harness::unsupported("cudaMallocAsync during a capture");
    }
    allocate(pointer, length, Origin::device);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&] {
    if (find_stream(stream).capture) {
      harness::unsupported("cudaFreeAsync during a capture");
    }
    if (pointer != nullptr) {
      allocations().erase(owned(pointer, Origin::device, cudaErrorInvalidValue));
    }
  });
}

// With one device and unified addresses, the flags change only speed.
cudaError_t cudaHostAlloc(void** pointer, std::size_t length, unsigned flags) {
  return api([&] {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    forbid_any_capture();
    allocate(pointer, length, Origin::pinned);
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t length) {
  return cudaHostAlloc(pointer, length, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void* pointer) {
  return wait_and_release(pointer, Origin::pinned, cudaErrorInvalidValue);
}

cudaError_t cudaHostRegister(void* pointer, std::size_t length, unsigned flags) {
  if (flags > (cudaHostRegisterPortable | cudaHostRegisterMapped)) {
    harness::unsupported("cudaHostRegister with flags other than Portable and Mapped");
  }
  return api([&] {
    require(pointer != nullptr && length != 0);
    const char* address = static_cast<const char*>(pointer);
    require(locate(pointer, 1).type == cudaMemoryTypeUnregistered &&
                allocations().lower_bound(address) == allocations().lower_bound(address + length),
            cudaErrorHostMemoryAlreadyRegistered);
    allocations()[address] = {Origin::registered, length, borrowed(pointer)};
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return wait_and_release(pointer, Origin::registered, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  return api([&] {
    require(device != nullptr && flags == 0 && locate(host, 1).type == cudaMemoryTypeHost);
    *device = host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&] {
    require(attributes != nullptr);
    const cudaMemoryType type = locate(pointer, 1).type;
    void* address = const_cast<void*>(pointer);
    *attributes = {};
    attributes->type = type;
    attributes->devicePointer = type == cudaMemoryTypeUnregistered ? nullptr : address;
    attributes->hostPointer = type == cudaMemoryTypeDevice ? nullptr : address;
  });
}

cudaError_t cudaMemcpy(void* target, const void* source, std::size_t length, cudaMemcpyKind kind) {
  return api([&] { copy(target, source, length, kind, find_stream(nullptr), false); });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t length,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { copy(target, source, length, kind, find_stream(stream), true); });
}

cudaError_t cudaMemset(void* target, int value, std::size_t length) {
  return api([&] { set(target, value, length, find_stream(nullptr), false); });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t length, cudaStream_t stream) {
  return api([&] { set(target, value, length, find_stream(stream), true); });
}
