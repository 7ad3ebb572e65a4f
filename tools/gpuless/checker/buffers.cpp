#include "buffers.hpp"

#include <map>
#include <mutex>

namespace gpuless {
namespace {

using Table = std::map<Address, Buffer>;

struct Buffers {
  SpinLock lock;
  Table cuda;
  Table heap;  // Apart, because a block of it may also be registered.

  Table& table_for(const Buffer& buffer) { return buffer.kind == Memory::pageable ? heap : cuda; }
};

Buffer find(const Table& table, Address at) {
  const std::scoped_lock lock(the<Buffers>().lock);
  const auto next = table.upper_bound(at);
  const Buffer before = next != table.begin() ? std::prev(next)->second : Buffer{};
  return before.range.holds(at) ? before : Buffer{};
}

}  // namespace

std::string Buffer::text() const {
  constexpr const char* kKinds[] = {"pageable", "registered", "pinned",
                                    "managed",  "device",     "stream-ordered device"};
  return (symbol != nullptr ? std::string(symbol) + ", " : "") + std::to_string(range.length) +
         " bytes of " + kKinds[static_cast<int>(kind)] + " memory";
}

void keep(const Buffer& buffer) {
  const std::scoped_lock lock(the<Buffers>().lock);
  the<Buffers>().table_for(buffer)[buffer.range.begin] = buffer;
}

void drop(const Buffer& buffer) {
  const std::scoped_lock lock(the<Buffers>().lock);
  the<Buffers>().table_for(buffer).erase(buffer.range.begin);
}

Buffer buffer_at(Address at) { return find(the<Buffers>().cuda, at); }

Buffer any_buffer_at(Address at) {
  const Buffer buffer = buffer_at(at);
  return buffer.range.length != 0 ? buffer : find(the<Buffers>().heap, at);
}

std::optional<Buffer> buffer_near(Address at) {
  std::optional<Buffer> nearest;
  std::size_t least = SIZE_MAX;
  for (const Buffer& buffer : cuda_buffers()) {
    const auto [begin, length] = buffer.range;
    const std::size_t gap = at < begin ? begin - at : at - std::min(at, begin + length);
    if (gap < least && gap <= length + 65536) {
      nearest = buffer;
      least = gap;
    }
  }
  return nearest;
}

std::vector<Buffer> cuda_buffers() {
  const std::scoped_lock lock(the<Buffers>().lock);
  std::vector<Buffer> all;
  for (const auto& entry : the<Buffers>().cuda) {
    all.push_back(entry.second);
  }
  return all;
}

}  // namespace gpuless
