#include "copies.hpp"

#include <utility>

#include "sites.hpp"

namespace synclab::races {
namespace {

thread_local std::vector<Transfer>* transfers = nullptr;

const char* name_of(const Transfer& transfer) {
  const auto on_gpu = [](Side side) { return side == Side::device || side == Side::managed; };
  if (transfer.kind == Kind::memset) {
    return "memset";
  }
  if (on_gpu(transfer.to)) {
    return on_gpu(transfer.from) ? "copy on the GPU" : "upload";
  }
  return on_gpu(transfer.from) ? "download" : "copy on the host";
}

void keep(Transfer transfer) {
  if (current_call != nullptr && current_call->stream != nullptr && transfers != nullptr) {
    transfers->push_back(std::move(transfer));
  }
}

// cuDNN clears its own buffers in a stream that it never waits for. That is not the user's to mend.
bool is_set_up(const Transfer& transfer, Buffers& buffers) {
  Buffer* buffer = transfer.kind == Kind::memset && transfer.pieces.size() == 1
                       ? buffers.at(transfer.pieces[0].begin)
                       : nullptr;
  return buffer != nullptr && std::exchange(buffer->is_being_set_up, false);
}

void queue_and_wait(State& state, const Call& call, Site site, Transfer transfer) {
  const HostWait wait =
      transfer.kind == Kind::memset
          ? wait_of_memset(transfer.to, call.is_async())
          : wait_of_copy(transfer.to, transfer.from, call.is_async(), transfer.bytes);
  state.streams.catch_up(*call.stream);
  const VectorClock earlier = call.stream->clock;
  Work work = state.streams.next_in(*call.stream);
  work.site = site;
  const VectorClock own = work.clock;
  const bool waits = wait.what != HostWait::For::nothing && wait.promise != Promise::none;
  add(state, std::move(work), std::move(transfer));
  if (waits) {
    state.learn(wait.what == HostWait::For::own_work ? own : earlier, call.name, site,
                call.stream->number);
  }
}

}  // namespace

Transfer transfer_of(const Sanitizer_MemcpyData& copy, const CUDA_MEMCPY3D* shape,
                     Buffers& buffers) {
  Transfer transfer{Kind::copy,
                    {},
                    buffers.side_of(copy.dstAddress),
                    buffers.side_of(copy.srcAddress),
                    copy.size};
  const std::uint64_t depth = shape != nullptr ? copy.depth : 1;
  if (depth != copy.depth) {
    transfer.gap = "copy";
  }
  // A CUDA array, or memory that no callback has named.
  const bool to_gpu = copy.direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE ||
                      copy.direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE;
  const bool from_gpu = copy.direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST ||
                        copy.direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE;
  transfer.to = to_gpu && transfer.to == Side::pageable ? Side::device : transfer.to;
  transfer.from = from_gpu && transfer.from == Side::pageable ? Side::device : transfer.from;

  const auto add_side = [&](const Piece& row, std::uint64_t pitch, std::uint64_t rows_of_slice) {
    if (row.begin != 0) {
      add_rows(row, {{copy.height, pitch}, {depth, pitch * rows_of_slice}}, transfer.pieces);
    }
  };
  Piece target({copy.dstAddress, copy.dstAddress + copy.width}, Use::write);
  if (transfer.from != Side::pageable) {
    add_side({{copy.srcAddress, copy.srcAddress + copy.width}, Use::read}, copy.srcPitch,
             shape != nullptr ? shape->srcHeight : 0);
    // Two copies of one source to one place store the same.
    target.constant = copy.height == 1 ? constant_of(~(copy.srcAddress - copy.dstAddress) * 3) : 0;
  }
  if (transfer.to != Side::pageable) {
    add_side(target, copy.dstPitch, shape != nullptr ? shape->dstHeight : 0);
  }
  return transfer;
}

Transfer transfer_of(const Sanitizer_MemsetData& memset, Buffers& buffers) {
  const unsigned size = std::max(memset.elementSize, 1U);
  const bool is_pinned = buffers.side_of(memset.address) == Side::pinned;
  Transfer transfer{Kind::memset, {}, is_pinned ? Side::pinned : Side::device};
  Piece row({memset.address, memset.address + memset.width * size}, Use::write);
  const Word largest = ~Word{0} >> (64 - 8 * size);
  row.constant = constant_of((memset.value & largest) * (~Word{0} / largest));
  add_rows(row, {{std::max<std::uint64_t>(memset.height, 1), memset.pitch}}, transfer.pieces);
  return transfer;
}

void add(State& state, Work work, Transfer transfer) {
  work.kind = transfer.kind;
  work.name = name_of(transfer);
  if (transfer.gap != nullptr) {
    state.findings.not_seen(transfer.gap, work.site, work.name);
  }
  state.add(std::move(work), std::move(transfer.pieces));
}

void before_transfer(Call& /*call*/) {
  transfers = transfers != nullptr ? transfers : new std::vector<Transfer>;
  transfers->clear();
}

void on_copy(const Sanitizer_MemcpyData& copy) {
  const bool has_shape = current_call != nullptr && current_call->is("cuMemcpy3D") &&
                         !current_call->is("cuMemcpy3DPeer") &&
                         !current_call->is("cuMemcpy3DBatch");
  keep(transfer_of(copy, has_shape ? current_call->as<const CUDA_MEMCPY3D*>() : nullptr,
                   Locked()->buffers));
}

void on_memset(const Sanitizer_MemsetData& memset) { keep(transfer_of(memset, Locked()->buffers)); }

void after_transfer(Call& call) {
  const Site site = site_here();
  const Locked state;
  for (Transfer& transfer : std::exchange(*transfers, {})) {
    if (!is_set_up(transfer, state->buffers)) {
      queue_and_wait(*state, call, site, std::move(transfer));
    }
  }
}

// The copies of a batch have no order among themselves, so each is a branch.
void after_batch(Call& call) {
  struct Batch {
    const CUdeviceptr* targets;
    const CUdeviceptr* sources;
    const std::size_t* sizes;
    std::size_t count;
  };
  constexpr std::size_t kMaxBranches = 16;
  const auto& batch = call.as<Batch>();
  std::vector<Sanitizer_MemcpyData> copies(batch.count);
  for (std::size_t index = 0; index < batch.count; ++index) {
    copies[index].dstAddress = batch.targets[index];
    copies[index].srcAddress = batch.sources[index];
    copies[index].size = copies[index].width = batch.sizes[index];
    copies[index].height = copies[index].depth = 1;
  }
  const Site site = site_here();
  const Locked state;
  state->streams.catch_up(*call.stream);
  std::vector<VectorClock> branches(std::min(batch.count, kMaxBranches), call.stream->clock);
  for (std::size_t index = 0; index < batch.count; ++index) {
    const std::size_t branch = index % kMaxBranches;
    Work work = state->streams.next_on(*call.stream, branch, branches[branch]);
    work.site = site;
    call.stream->clock.join(work.clock);
    add(*state, std::move(work), transfer_of(copies[index], nullptr, state->buffers));
  }
}

}  // namespace synclab::races
