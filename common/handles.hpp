// Owners of CUDA's resources. Each converts to the raw handle, so a lab calls CUDA directly.
//
// The CUDA calls are in handles.cpp on purpose: lab 06 compiles one file for the per-thread default
// stream, which renames them, and an inline function must be the same in every file.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace lab {

inline constexpr std::size_t KiB = 1024;
inline constexpr std::size_t MiB = 1024 * KiB;

// The base of whatever must be neither copied nor moved.
class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  Immovable() = default;
  ~Immovable() = default;
};

// Waits for its work before it goes, so whatever is declared ahead of a Stream outlives that work.
class Stream : Immovable {
 public:
  Stream() : Stream(cudaStreamDefault) {}
  explicit Stream(unsigned flags);
  ~Stream();
  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_{};
};

class Event : Immovable {
 public:
  Event() : Event(cudaEventDefault) {}
  explicit Event(unsigned flags);
  ~Event();
  operator cudaEvent_t() const { return event_; }

 private:
  cudaEvent_t event_{};
};

// What `enqueue` puts into `stream`, captured and ready for cudaGraphLaunch.
class Graph : Immovable {
 public:
  Graph(cudaStream_t stream, const std::function<void()>& enqueue);
  ~Graph();
  operator cudaGraphExec_t() const { return graph_; }

 private:
  cudaGraphExec_t graph_{};
};

// Buffers hold 32-bit words, so that their contents can be checked.
using Word = std::uint32_t;
using Words = std::span<Word>;

enum class Memory : std::uint8_t { pageable, pinned, registered, device };
const char* name(Memory memory);

// Freeing any kind but pageable waits for the GPU: declare a Buffer ahead of a Gate.
class Buffer : Immovable {
 public:
  Buffer(Memory memory, std::size_t bytes);
  ~Buffer();
  [[nodiscard]] Word* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] Words words() const { return {data_, bytes_ / sizeof(Word)}; }

 private:
  Memory memory_;
  std::size_t bytes_;
  Word* data_{};
};

// Zeroed host memory that a running kernel can read and write. Under unified addressing, which
// every 64-bit Linux process has, all pinned memory is mapped, at the same address on both sides.
template <typename T>
class Mapped {
 public:
  explicit Mapped(std::size_t count = 1) : buffer_(Memory::pinned, count * sizeof(T)) {
    for (Word& word : buffer_.words()) {
      word = 0;
    }
  }
  [[nodiscard]] T* get() const { return reinterpret_cast<T*>(buffer_.data()); }
  [[nodiscard]] std::size_t size() const { return buffer_.bytes() / sizeof(T); }
  T* operator->() const { return get(); }
  T& operator[](std::size_t index) const { return get()[index]; }

 private:
  Buffer buffer_;
};

class Descriptor : Immovable {
 public:
  // Takes the result of the system call named `opened_by`, and throws if that failed.
  Descriptor(int descriptor, const char* opened_by);
  ~Descriptor();
  operator int() const { return descriptor_; }

 private:
  int descriptor_;
};

enum class Mode : std::uint8_t {
  automatic = cudaDeviceScheduleAuto,
  spin = cudaDeviceScheduleSpin,
  yield = cudaDeviceScheduleYield,
  blocking = cudaDeviceScheduleBlockingSync,
};
inline constexpr std::array kModes{Mode::spin, Mode::yield, Mode::blocking, Mode::automatic};
const char* name(Mode mode);

// The mode that cudaGetDeviceFlags reports.
Mode current_mode();

// Switches the live context with cudaSetDeviceFlags, checks that it took, and switches back.
class ScopedMode : Immovable {
 public:
  explicit ScopedMode(Mode mode);
  ~ScopedMode();

 private:
  Mode before_;
};

}  // namespace lab
