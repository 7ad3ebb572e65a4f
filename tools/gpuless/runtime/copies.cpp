// Copies and memset, which of them make the host wait, and which of those waits are promised. The
// rules are those of "API synchronization behavior" in the runtime's reference.
#include <cstring>

#include "../checker/shadow.hpp"
#include "allocation.hpp"
#include "call_log.hpp"
#include "errors.hpp"
#include "registry.hpp"

using namespace gpuless;

namespace {

// The largest copy from pageable memory that lab 01 saw an H100 stage without waiting.
constexpr std::size_t kMaxStaged = std::size_t{2} << 20U;

// A plain copy has one row.
struct Rows {
  char* first;
  std::size_t pitch;
  std::size_t width;
  std::size_t height;

  Rows(const void* pointer, std::size_t length) : Rows(pointer, length, length, 1) {}
  Rows(const void* pointer, std::size_t its_pitch, std::size_t its_width, std::size_t its_height)
      : first(static_cast<char*>(const_cast<void*>(pointer))),
        pitch(its_pitch),
        width(its_width),
        height(its_height) {}

  [[nodiscard]] char* row(std::size_t index) const { return first + index * pitch; }

  [[nodiscard]] Buffer buffer() const {
    require(width <= pitch, cudaErrorInvalidPitchValue);
    return locate(first, (height - 1) * pitch + width);
  }

  void note(Use use) const {
    const std::size_t pieces = pitch == width ? 1 : height;
    for (std::size_t i = 0; i < pieces; ++i) {
      touch({address_of(row(i)), width * height / pieces}, use);
    }
  }

  void take(const Rows& source) const {
    for (std::size_t i = 0; i < height; ++i) {
      std::memmove(row(i), source.row(i), width);
    }
  }
};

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
  report({Severity::fault,
          "wrong_direction",
          "A copy's direction disagrees with its pointers",
          {{current_call().site, "it is given " + name(from_device, to_device)}},
          "The target comes first. These pointers need " + name(from.on_device(), to.on_device()) +
              ", or cudaMemcpyDefault.",
          "01_memcpy",
          to.on_device() ? to : from});
  excuse_error();
  require(!unreachable);
}

// The host's own read of a pageable source, during the call.
void read_in_call(const Rows& source) {
  self().task.site = current_call().site;
  source.note(Use::read);
  self().task.site = 0;
}

// The source is read during the call, and the data arrives in its turn.
void upload_staged(const Rows& to, const Rows& from, Stream& stream, bool async) {
  if (!async) {
    wait(ahead_in(stream), "for the stream's earlier work, but not for the data to arrive",
         Promise::documented, stream.policy);
  }
  const auto stage = std::make_shared<std::vector<char>>(from.width * from.height);
  const Rows staged(stage->data(), from.width, from.width, from.height);
  read_in_call(from);
  staged.take(from);
  Job job = job_of_call(unless_faulted([to, from, staged, stage, async] {
    if (async) {
      from.note(Use::staged_read);
    }
    to.note(Use::write);
    to.take(staged);
  }));
  job.roams = async;
  enqueue(stream, std::move(job));
}

void copy(const Rows& to, const Rows& from, cudaMemcpyKind kind, Stream& stream, bool async) {
  if (to.width == 0 || to.height == 0) {
    return;
  }
  const Buffer target = to.buffer();
  const Buffer source = from.buffer();
  check_direction(kind, target, source);

  const auto host_side = [](const Buffer& buffer) {
    return !buffer.on_device() && buffer.kind != Memory::managed;
  };
  const bool pageable = target.kind == Memory::pageable || source.kind == Memory::pageable;
  const bool captured = stream.captured.capture != nullptr;
  if (source.kind == Memory::pageable && target.on_device() &&
      (!async || (!captured && to.width * to.height <= kMaxStaged))) {
    upload_staged(to, from, stream, async);
    return;
  }
  if (!async) {
    forbid_capture(stream);
  }
  Job job = job_of_call(unless_faulted([=] {
    from.note(Use::read);
    to.note(Use::write);
    to.take(from);
  }));
  job.roams = pageable;
  const auto op = enqueue(stream, std::move(job));
  if (captured) {
    return;
  }
  if (host_side(target) && host_side(source)) {
    wait({op}, "for the copy, as any copy within the host does", Promise::documented,
         stream.policy);
  } else if (!async && !(target.on_device() && source.on_device())) {
    wait({op}, "for the copy, and so for the stream's earlier work", Promise::documented,
         stream.policy);
  } else if (pageable) {
    wait({op}, "for the copy, because the host's memory is pageable", Promise::seen, stream.policy);
  }
}

void set(const Rows& to, int value, Stream& stream, bool async) {
  if (to.width == 0 || to.height == 0) {
    return;
  }
  const Buffer target = to.buffer();
  require(target.kind != Memory::pageable);
  const auto op = enqueue(stream, job_of_call(unless_faulted([=] {
                            to.note(Use::write);
                            for (std::size_t i = 0; i < to.height; ++i) {
                              std::memset(to.row(i), value, to.width);
                            }
                          })));
  if (op && !async && !target.on_device()) {
    wait({op}, "for the memset, because the host can reach its target");
  }
}

Buffer symbol_at(const void* symbol) {
  const Buffer buffer = buffer_at(address_of(symbol));
  require(buffer.symbol != nullptr && buffer.range.begin == address_of(symbol),
          cudaErrorInvalidSymbol);
  return buffer;
}

Rows within(const void* symbol, std::size_t offset, std::size_t length) {
  require(offset < symbol_at(symbol).range.length || length == 0);
  if (const DeviceVariable* variable = variable_named_at(address_of(symbol))) {
    offset += variable->on_device.begin - variable->host_name;
  }
  return {static_cast<const char*>(symbol) + offset, length};
}

}  // namespace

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
    *address = within(symbol, 0, 1).first;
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
