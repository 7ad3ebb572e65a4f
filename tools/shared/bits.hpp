// Reading other people's structures, and hashing what is found there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace synclab {

template <typename T>
T field(const void* record, std::size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(record) + offset, sizeof(T));
  return value;
}

inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 29U);
}

}  // namespace synclab
