// Copies and memset. shared/order.hpp says which of them make the host wait.
#include "copies.hpp"

#include <cstring>

#include "../checker/shadow.hpp"
#include "../checker/unset.hpp"
#include "allocation.hpp"
#include "call_log.hpp"
#include "capture.hpp"
#include "errors.hpp"
#include "registry.hpp"

using namespace gpuless;

namespace {

using synclab::HostWait;
using synclab::Side;

Side side_of(const Buffer& buffer) {
  return buffer.on_device()                ? Side::device
         : buffer.kind == Memory::managed  ? Side::managed
         : buffer.kind == Memory::pageable ? Side::pageable
                                           : Side::pinned;
}

void check_direction(cudaMemcpyKind kind, const Buffer& to, const Buffer& from) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  // Pinned and managed memory may stand on either side.
  const bool unreachable =
      (to_device && to.kind == Memory::pageable) || (from_device && from.kind == Memory::pageable);
  const bool unsaid = (!to_device && to.on_device()) || (!from_device && from.on_device());
  if (kind == cudaMemcpyDefault || (!unreachable && !unsaid)) {
    return;
  }
  const auto side = [](bool device) { return std::string(device ? "Device" : "Host"); };
  const auto name = [&](bool source, bool target) {
    return "cudaMemcpy" + side(source) + "To" + side(target);
  };
  report(fault_of_call("wrong_direction", "A copy's direction disagrees with its pointers",
                       "it is given " + name(from_device, to_device),
                       "The target comes first. These pointers need " +
                           name(from.on_device(), to.on_device()) + ", or cudaMemcpyDefault.",
                       to.on_device() ? to : from));
  current_call().is_reported = true;
  require(!unreachable);
}

cudaMemcpy3DParms copy_of(const Rows& to, const Rows& from, cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy{};
  copy.dstPtr = {to.first, to.pitch, to.width, to.height};
  copy.srcPtr = {from.first, from.pitch, from.width, from.height};
  copy.extent = {to.width, to.height, 1};
  copy.kind = kind;
  return copy;
}

Rows slice_of(const cudaPitchedPtr& side, cudaPos at, cudaExtent extent, std::size_t slice) {
  const std::size_t offset = ((at.z + slice) * side.ysize + at.y) * side.pitch + at.x;
  const bool is_one_row = extent.height == 1 && side.pitch == 0;
  return {static_cast<char*>(side.ptr) + offset, is_one_row ? extent.width : side.pitch,
          extent.width, extent.height};
}

void upload_staged(const Rows& to, const Rows& from, Stream& stream, bool async) {
  Job job = job_of_call(unless_faulted([to, from, staged = Staged(from), async] {
    if (async) {
      from.note(Use::staged_read);
    }
    to.note(Use::write);
    to.take(staged.rows);
  }));
  job.uses_host_memory = async;
  submit(stream, {cudaGraphNodeTypeMemcpy, std::move(job)});
}

void copy(const Rows& to, const Rows& from, cudaMemcpyKind kind, Stream& stream, bool async) {
  if (to.width == 0 || to.height == 0) {
    return;
  }
  Node node = copy_node(copy_of(to, from, kind));
  if (!async) {
    forbid_capture(stream);
  }
  const Side target = side_of(to.buffer());
  const Side source = side_of(from.buffer());
  const HostWait waits = wait_of_copy(target, source, async, to.width * to.height);
  if (!stream.captured.capture && is_staged(target, source, async, to.width * to.height)) {
    if (waits.what == HostWait::For::earlier_work) {
      wait(ahead_in(stream), waits.why, waits.promise, stream.policy);
    }
    upload_staged(to, from, stream, async);
  } else if (const auto op = submit(stream, std::move(node));
             op && waits.what == HostWait::For::own_work) {
    wait({op}, waits.why, waits.promise, stream.policy);
  }
}

void set(const Rows& to, int value, Stream& stream, bool async) {
  if (to.width == 0 || to.height == 0) {
    return;
  }
  const auto byte = static_cast<unsigned char>(value);
  const auto op = submit(stream, memset_node({to.first, to.pitch, byte, 1, to.width, to.height}));
  if (const HostWait waits = wait_of_memset(side_of(to.buffer()), async);
      op && waits.what == HostWait::For::own_work) {
    wait({op}, waits.why);
  }
}

Buffer symbol_at(const void* symbol) {
  Address at = address_of(symbol);
  if (const DeviceVariable* variable = variable_named_at(at)) {
    at += variable->on_device.begin - variable->host_name;
  }
  const Buffer buffer = buffer_at(at);
  require(buffer.symbol != nullptr && buffer.range.begin == at, cudaErrorInvalidSymbol);
  return buffer;
}

Rows within(const void* symbol, std::size_t offset, std::size_t length) {
  return {within_symbol(symbol, offset, length), length};
}

}  // namespace

namespace gpuless {

Buffer Rows::buffer() const {
  require(width <= pitch, cudaErrorInvalidPitchValue);
  return locate(first, (height - 1) * pitch + width);
}

void Rows::note(Use use) const {
  const std::size_t pieces = pitch == width ? 1 : height;
  for (std::size_t i = 0; i < pieces; ++i) {
    touch({address_of(row(i)), width * height / pieces}, use);
  }
}

void Rows::take(const Rows& source) const {
  for (std::size_t i = 0; i < height; ++i) {
    std::memmove(row(i), source.row(i), width);
    copy_unset(address_of(row(i)), address_of(source.row(i)), width);
  }
}

Staged::Staged(const Rows& source)
    : data(std::make_shared<std::vector<char>>(source.width * source.height)),
      rows(data->data(), source.width, source.width, source.height) {
  self().task.site = current_call().site;
  source.note(Use::read);
  self().task.site = 0;
  rows.take(source);
}

cudaMemcpy3DParms plain_copy(void* to, const void* from, std::size_t length, cudaMemcpyKind kind) {
  return copy_of({to, length}, {from, length}, kind);
}

void* within_symbol(const void* symbol, std::size_t offset, std::size_t length) {
  const Range range = symbol_at(symbol).range;
  require(offset < range.length || length == 0);
  return reinterpret_cast<void*>(range.begin + offset);  // NOLINT(performance-no-int-to-ptr)
}

Node copy_node(const cudaMemcpy3DParms& copy) {
  if (copy.srcArray != nullptr || copy.dstArray != nullptr) {
    unsupported("a copy to or from a CUDA array");
  }
  require(copy.extent.width != 0 && copy.extent.height != 0 && copy.extent.depth != 0);
  Node node{cudaGraphNodeTypeMemcpy, job_of_call(), copy};
  std::vector<std::pair<Rows, Rows>> slices;
  for (std::size_t slice = 0; slice < copy.extent.depth; ++slice) {
    const Rows to = slice_of(copy.dstPtr, copy.dstPos, copy.extent, slice);
    const Rows from = slice_of(copy.srcPtr, copy.srcPos, copy.extent, slice);
    const Buffer target = to.buffer();
    check_direction(copy.kind, target, from.buffer());
    for (const Rows& side : {to, from}) {
      const Memory kind = side.buffer().kind;
      if (kind == Memory::pageable || kind == Memory::registered) {
        node.host_pointers.push_back(side.first);
      }
      node.job.uses_host_memory = node.job.uses_host_memory || kind == Memory::pageable;
    }
    slices.emplace_back(to, from);
  }
  node.job.work = unless_faulted([slices] {
    for (const auto& [to, from] : slices) {
      from.note(Use::read);
      to.note(Use::write);
      to.take(from);
    }
  });
  return node;
}

Node memset_node(const cudaMemsetParams& memset) {
  const std::size_t size = memset.elementSize;
  require((size == 1 || size == 2 || size == 4) && memset.width != 0 && memset.height != 0);
  const std::size_t width = memset.width * size;
  const Rows to(memset.dst, memset.height == 1 ? width : memset.pitch, width, memset.height);
  require(to.buffer().kind != Memory::pageable);
  return {cudaGraphNodeTypeMemset, job_of_call(unless_faulted([to, size, value = memset.value] {
            to.note(Use::write);
            for (std::size_t i = 0; i < to.height; ++i) {
              std::memcpy(to.row(i), &value, size);
              for (std::size_t done = size; done < to.width; done *= 2) {
                std::memcpy(to.row(i) + done, to.row(i), std::min(done, to.width - done));
              }
            }
          })),
          memset};
}

}  // namespace gpuless

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t length, cudaMemcpyKind kind) {
  return api([&] { copy({to, length}, {from, length}, kind, find_stream(nullptr), false); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t length, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api([&] { copy({to, length}, {from, length}, kind, find_stream(stream), true); });
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return api([&] {
    copy({to, to_pitch, width, height}, {from, from_pitch, width, height}, kind,
         find_stream(nullptr), false);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] {
    copy({to, to_pitch, width, height}, {from, from_pitch, width, height}, kind,
         find_stream(stream), true);
  });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t length,
                               std::size_t offset, cudaMemcpyKind kind) {
  return api([&] {
    copy(within(symbol, offset, length), {from, length}, kind, find_stream(nullptr), false);
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t length,
                                    std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] {
    copy(within(symbol, offset, length), {from, length}, kind, find_stream(stream), true);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t length,
                                 std::size_t offset, cudaMemcpyKind kind) {
  return api([&] {
    copy({to, length}, within(symbol, offset, length), kind, find_stream(nullptr), false);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t length,
                                      std::size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return api(
      [&] { copy({to, length}, within(symbol, offset, length), kind, find_stream(stream), true); });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return api([&] {
    require(address != nullptr);
    *address = within_symbol(symbol, 0, 1);
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* length, const void* symbol) {
  return api([&] {
    require(length != nullptr);
    *length = symbol_at(symbol).range.length;
  });
}

cudaError_t cudaMemset(void* to, int value, std::size_t length) {
  return api([&] { set({to, length}, value, find_stream(nullptr), false); });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t length, cudaStream_t stream) {
  return api([&] { set({to, length}, value, find_stream(stream), true); });
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width,
                         std::size_t height) {
  return api([&] { set({to, pitch, width, height}, value, find_stream(nullptr), false); });
}

cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  return api([&] { set({to, pitch, width, height}, value, find_stream(stream), true); });
}
