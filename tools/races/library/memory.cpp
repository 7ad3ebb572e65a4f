#include "memory.hpp"

#include <array>

#include "sites.hpp"

namespace synclab::races {
namespace {

std::atomic<Address> lowest_pinned = ~Address{0};
std::atomic<Address> highest_pinned = 0;

// The pinned buffers. They change under the state's lock. With more, all that may be pinned is.
struct Pinned {
  std::atomic<Address> begin, end;
};
std::array<Pinned, 4096> pinned;
std::atomic<std::size_t> places_used;
std::atomic<bool> has_more_pinned;

void add_pinned(Range range) {
  std::size_t index = 0;
  while (index < places_used && pinned[index].end != 0) {
    ++index;
  }
  if (index == pinned.size()) {
    has_more_pinned = true;
    return;
  }
  pinned[index].begin = range.begin;
  pinned[index].end = range.end;
  places_used = std::max(places_used.load(), index + 1);
}

}  // namespace

bool may_be_pinned(Range range) { return range.meets({lowest_pinned, highest_pinned}); }

bool is_pinned(Range range) {
  return may_be_pinned(range) &&
         (has_more_pinned ||
          std::any_of(pinned.begin(), pinned.begin() + places_used,
                      [&](const Pinned& each) { return range.meets({each.begin, each.end}); }));
}

void on_allocated(const Sanitizer_ResourceMemoryData& memory, bool on_host) {
  Buffer buffer{{memory.address, memory.address + memory.size}};
  const auto has = [&](unsigned flags) { return (memory.flags & flags) != 0; };
  const bool is_programs = current_call != nullptr && current_call->is("cuMem");
  buffer.side = has(SANITIZER_MEMORY_FLAG_MANAGED) ? Side::managed
                : on_host                          ? Side::pinned
                                                   : Side::device;
  buffer.site = has(SANITIZER_MEMORY_FLAG_MODULE) ? 0 : site_here();
  buffer.is_registered = on_host && (!is_programs || current_call->is("cuMemHostRegister"));
  buffer.is_drivers = has(SANITIZER_MEMORY_FLAG_CG_RUNTIME | SANITIZER_MEMORY_FLAG_CNP);
  buffer.is_being_set_up = !on_host && buffer.site != 0 && is_librarys_call();
  // Pages are made writable again, so memory that may not be so is left alone.
  const bool is_read_only = on_host &&
                            (memory.permissions & SANITIZER_MEMORY_PERMISSION_WRITE) == 0 &&
                            memory.permissions != SANITIZER_MEMORY_PERMISSION_NONE;
  const Locked state;
  if (buffer.side == Side::managed || is_read_only || has(SANITIZER_MEMORY_FLAG_CNP)) {
    state->findings.not_seen(is_read_only        ? "host"
                             : buffer.is_drivers ? "device_launch"
                                                 : "managed",
                             buffer.site);
  }
  if (!is_read_only) {
    state->buffers.add(buffer);
  }
  if (on_host) {
    add_pinned(buffer);
    lowest_pinned = std::min(lowest_pinned.load(), Pages::around(buffer).begin);
    highest_pinned = std::max(highest_pinned.load(), Pages::around(buffer).end);
  }
}

void on_freed(const Sanitizer_ResourceMemoryData& memory) {
  const Locked state;
  state->buffers.remove(memory.address);
  for (std::size_t index = 0; index < places_used; ++index) {
    if (pinned[index].begin == memory.address) {
      pinned[index].end = 0;
    }
  }
}

void note_allocated(State& state, Range range, Site site, VectorClock& after) {
  after.join(state.buffers.add({range, Side::device, site, true}));
}

void add_allocation(State& state, Work work, Range range) {
  work.kind = Kind::allocation;
  work.name = "cudaMallocAsync";
  state.add(std::move(work), {{range, Use::allocate}});
}

void add_free(State& state, Work work, Address address) {
  Pieces pieces;
  if (Buffer* buffer = state.buffers.at(address)) {
    buffer->freed = std::make_shared<const VectorClock>(work.clock);
    pieces.emplace_back(*buffer, Use::free);
  }
  work.kind = Kind::allocation;
  work.name = "cudaFreeAsync";
  state.add(std::move(work), std::move(pieces));
}

void after_allocate_async(Call& call) {
  const auto& [address, size] = call.as<std::pair<const CUdeviceptr*, std::size_t>>();
  const Range range{*address, *address + size};
  const Site site = site_here();
  const Locked state;
  if (size != 0) {
    note_allocated(*state, range, site, call.stream->clock);
    Work work = state->streams.next_in(*call.stream);
    work.site = site;
    add_allocation(*state, std::move(work), range);
  }
}

// Before the call, since another thread may be given the memory as soon as it is made.
void before_free_async(Call& call) {
  const Site site = site_here();
  const Locked state;
  Work work = state->streams.next_in(*call.stream);
  work.site = site;
  add_free(*state, std::move(work), call.as<CUdeviceptr>());
}

// An H100 waits for every stream before it frees, unless the memory is a pool's.
void before_free(Call& call) {
  const Locked state;
  if (const Buffer* buffer = state->buffers.at(call.as<Address>()); buffer && !buffer->is_pools) {
    state->pages.drop(*buffer);
    state->learn(state->streams.pending(-1));
  }
}

}  // namespace synclab::races
