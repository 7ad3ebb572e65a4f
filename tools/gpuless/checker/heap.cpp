// The host's heap: where each block was allocated, and whether queued work outlives it.
// NOLINTBEGIN(bugprone-reserved-identifier)
#include <malloc.h>

#include <deque>
#include <mutex>
#include <new>

#include "hooks.hpp"
#include "lifetimes.hpp"
#include "problems.hpp"

using namespace gpuless;

extern "C" {
void* __real_malloc(std::size_t length);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* block, std::size_t length);
void* __real__Znwm(std::size_t length);
void* __real__Znam(std::size_t length);
void __real_free(void* block);
}

namespace {

constexpr std::size_t kMaxHeldBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxHeldBlocks = 20'000;

// A block that queued work may still use is not handed out again at once.
struct Held {
  SpinLock lock;
  std::deque<void*> blocks;
  std::size_t bytes = 0;
};

Range extent(void* block) { return {address_of(block), malloc_usable_size(block)}; }

void* noted(void* block, std::size_t length, Address code) {
  if (const Actor* actor = t_watched; actor != nullptr && block != nullptr) {
    const Watching runtime(nullptr);
    if (actor->task.role == Role::kernel) {
      unsupported("malloc or new in a kernel");
    }
    forget(extent(block));  // The C library may have freed it unseen.
    keep({Memory::pageable, {address_of(block), length}, here(code ^ actor->frames->digest)});
  }
  return block;
}

void disown(void* block) {
  forget(extent(block));
  drop({Memory::pageable, extent(block)});
}

void hold(void* block) {
  auto& held = the<Held>();
  const std::scoped_lock lock(held.lock);
  held.blocks.push_back(block);
  held.bytes += extent(block).length;
  while (held.blocks.size() > 1 &&
         (held.bytes > kMaxHeldBytes || held.blocks.size() > kMaxHeldBlocks)) {
    held.bytes -= extent(held.blocks.front()).length;
    disown(held.blocks.front());
    __real_free(held.blocks.front());
    held.blocks.pop_front();
  }
}

void give_back(void* block, Address code) {
  if (t_watched == nullptr || block == nullptr) {
    __real_free(block);
    return;
  }
  const Watching runtime(nullptr);
  const Buffer buffer = buffer_at(address_of(block));
  if (buffer.kind != Memory::pageable && buffer.kind != Memory::registered) {
    report({Severity::fatal,
            "wrong_free",
            "Memory from CUDA is given to free or delete",
            {{here(), "it is freed here"}},
            buffer.kind == Memory::pinned ? "Use cudaFreeHost." : "Use cudaFree.",
            buffer});
  }
  const Range range = extent(block);
  end_lifetimes(range);
  if (is_work_roaming() || has_history(range.begin) ||
      has_history(range.begin + range.length - 1)) {
    touch(range, Use::free, code);
  }
  if (is_work_roaming() || buffer.kind == Memory::registered) {
    hold(block);
  } else {
    disown(block);
    __real_free(block);
  }
}

}  // namespace

extern "C" {

void* __wrap_malloc(std::size_t length) {
  return noted(__real_malloc(length), length, GPULESS_CALLER);
}
void* __wrap_calloc(std::size_t count, std::size_t size) {
  return noted(__real_calloc(count, size), count * size, GPULESS_CALLER);
}
void* __wrap__Znwm(std::size_t length) {
  return noted(__real__Znwm(length), length, GPULESS_CALLER);
}
void* __wrap__Znam(std::size_t length) {
  return noted(__real__Znam(length), length, GPULESS_CALLER);
}

void* __wrap_realloc(void* block, std::size_t length) {
  if (t_watched != nullptr && block != nullptr) {
    const Watching runtime(nullptr);
    end_lifetimes(extent(block));
    disown(block);
  }
  return noted(__real_realloc(block, length), length, GPULESS_CALLER);
}

void __wrap_free(void* block) { give_back(block, GPULESS_CALLER); }

}  // extern "C"

// libstdc++'s other forms of delete call this one, and its new calls malloc.
// NOLINTBEGIN(misc-new-delete-overloads)
[[gnu::weak]] void operator delete(void* block) noexcept { give_back(block, GPULESS_CALLER); }
[[gnu::weak]] void operator delete(void* block, std::size_t /*length*/) noexcept {
  give_back(block, GPULESS_CALLER);
}
[[gnu::weak]] void operator delete[](void* block) noexcept { give_back(block, GPULESS_CALLER); }
[[gnu::weak]] void operator delete[](void* block, std::size_t /*length*/) noexcept {
  give_back(block, GPULESS_CALLER);
}
// NOLINTEND(misc-new-delete-overloads)
// NOLINTEND(bugprone-reserved-identifier)
