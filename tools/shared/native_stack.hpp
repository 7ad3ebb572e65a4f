// The calling thread's return addresses.
#pragma once

#include <array>
#include <cstdint>

#include "text.hpp"

namespace synclab {

// The path by which the code at this address was loaded. Empty for the program itself.
const char* module_at(std::uintptr_t address);

class NativeStack {
 public:
  // Valid until this thread's next call.
  static const NativeStack& here();

  [[nodiscard]] std::uint64_t hash() const { return hash_; }
  // A module is named by the number that `number_of` gives its path.
  void describe(Text& text, std::int64_t (*number_of)(const char*)) const;

 private:
  void unwind(const void* top);
  [[nodiscard]] bool is_still_there(const void* top) const;

  static constexpr std::size_t kDeepest = 48;
  std::array<std::uintptr_t, kDeepest> addresses_;
  std::array<std::uintptr_t, kDeepest> slots_;  // Where on the stack each was.
  std::size_t size_;
  const void* top_;
  std::uint64_t hash_;
};

}  // namespace synclab
