// Copies and memsets. Their bytes are known when they are queued.
#pragma once

#include "driver.hpp"
#include "state.hpp"

namespace synclab::races {

struct Transfer {
  Kind kind = Kind::copy;
  Pieces pieces;
  Side to = Side::device, from = Side::device;
  std::uint64_t bytes = 0;
  const char* gap = nullptr;  // Why some of it is not seen.
};

// `shape` is the program's own description of a copy in three dimensions, if that is at hand.
Transfer transfer_of(const Sanitizer_MemcpyData& copy, const CUDA_MEMCPY3D* shape,
                     Buffers& buffers);
Transfer transfer_of(const Sanitizer_MemsetData& memset, Buffers& buffers);
void add(State& state, Work work, Transfer transfer);

void before_transfer(Call& call);
void on_copy(const Sanitizer_MemcpyData& copy);
void on_memset(const Sanitizer_MemsetData& memset);
void after_transfer(Call& call);
void after_batch(Call& call);

}  // namespace synclab::races
