// The modelled device's limits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpuless {

inline constexpr int kWarp = 32;
inline constexpr int kMultiprocessors = 4;  // Few, because programs size their grids by it.
inline constexpr int kLargestGpuMultiprocessors = 192;
inline constexpr int kMaxThreads = 1024;
inline constexpr int kMaxBlock[] = {1024, 1024, 64};
inline constexpr int kMaxGrid[] = {INT32_MAX, 65535, 65535};
inline constexpr int kClockKhz = 1'000'000;  // So clock64() counts the host's nanoseconds.
inline constexpr std::size_t kSharedBytes = 48 * 1024;
inline constexpr std::size_t kMaxSharedBytes = 227 * 1024;  // For a kernel that asks.
inline constexpr std::size_t kDeviceBytes = std::size_t{8} << 30U;
inline constexpr std::size_t kPitch = 512;

}  // namespace gpuless
