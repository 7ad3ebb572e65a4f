// Every allocation, with the place that made it.
#pragma once

#include <optional>

#include "sites.hpp"

namespace gpuless {

enum class Memory : std::uint8_t { pageable, registered, pinned, managed, device, pooled };

struct Buffer {
  Memory kind = Memory::pageable;
  Range range;
  Site site = 0;
  const char* symbol = nullptr;  // Its name, if it is a __device__ or __constant__ variable.
  bool of_graph = false;         // Then each launch of the graph allocates it anew.
  bool freed = false;            // A call to free it has been made, and may not have had its turn.

  [[nodiscard]] bool on_device() const { return kind == Memory::device || kind == Memory::pooled; }
  [[nodiscard]] std::string text() const;
};

// It replaces one that begins at the same address.
void keep(const Buffer& buffer);
void drop(const Buffer& buffer);

// The one of CUDA's that holds the address. Any other memory is pageable, and has no range.
Buffer buffer_at(Address at);

// The same, or else the block of the heap that holds it.
Buffer any_buffer_at(Address at);

// The one of CUDA's that an access has missed, if any is near.
std::optional<Buffer> buffer_near(Address at);

std::vector<Buffer> cuda_buffers();

}  // namespace gpuless
