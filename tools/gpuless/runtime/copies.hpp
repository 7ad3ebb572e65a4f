// What plain copies and batches of them share.
#pragma once

#include "nodes.hpp"

namespace gpuless {

// One side of a copy. A plain copy has one row.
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

  // The call is refused if they leave it.
  [[nodiscard]] Buffer buffer() const;

  // Tells the checker of an access to them all.
  void note(Use use) const;

  void take(const Rows& source) const;
};

// A source that the host reads during the call. The data waits here for its turn.
struct Staged {
  explicit Staged(const Rows& source);

  std::shared_ptr<std::vector<char>> data;
  Rows rows;
};

}  // namespace gpuless
