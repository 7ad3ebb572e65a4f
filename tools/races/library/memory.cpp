#include "memory.hpp"

#include "pinned.hpp"
#include "sites.hpp"

namespace synclab::races {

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
  if (buffer.side == Side::pinned && !is_read_only &&
      !add_pinned(buffer.begin, Pages::of(buffer))) {
    state->stop_watching_host();
  }
}

void on_freed(const Sanitizer_ResourceMemoryData& memory, bool on_host) {
  const Locked state;
  state->buffers.remove(memory.address);
  if (on_host) {
    remove_pinned(memory.address);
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
