// What code that was compiled with -fsanitize=thread calls. ThreadSanitizer's own runtime is not
// linked: it keeps too short a history to name the first write of a large kernel.
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#include "hooks.hpp"

#include "lifetimes.hpp"

using namespace gpuless;

__thread FastPath gpuless::t_fast{};

bool gpuless::watch(const volatile void* pointer, std::size_t length, Use use, Address code) {
  Actor* actor = t_watched;
  const Address at = address_of(pointer);
  if (actor == nullptr || length == 0 || t_fast.stack.holds(at)) {
    return false;
  }
  const Watching runtime(nullptr);
  if (BlockCheck* block = t_fast.block) {
    if (is_atomic(use)) {
      block->standard_atomic({at, length}, writes(use), code);
    } else {
      writes(use) ? block->write({at, length}, code) : block->read({at, length}, code);
    }
    return false;
  }
  count_host_access(length);
  return !actor->own[0].holds(at, length) && on_host_access(*actor, at, length, use, code);
}

namespace {

// Most of a tiled kernel's accesses end here, with no call.
template <std::size_t kBytes>
[[gnu::always_inline]] inline bool is_known_read(Address at) {
  const auto is_known = [](const std::uint32_t* words) {
    bool known = true;
    for (std::size_t i = 0; i < (kBytes + 3) / 4; ++i) {
      known = known && words[i] == t_fast.token;
    }
    return known && --t_fast.budget > 0;
  };
  const auto& [locals, dynamic] = t_fast.windows;
  if (at - locals.range.begin < locals.range.length) {
    return is_known(locals.known_reads + (at - locals.range.begin) / 4);
  }
  if (at - dynamic.range.begin < dynamic.range.length) {
    return is_known(dynamic.known_reads + (at - dynamic.range.begin) / 4);
  }
  return at - t_fast.stack.begin < t_fast.stack.length;
}

// watch(), in short for a kernel's plain accesses.
template <Use kUse>
[[gnu::noinline]] void watch_plain(const void* pointer, std::size_t length, Address code) {
  BlockCheck* block = t_fast.block;
  const Address at = address_of(pointer);
  if (block == nullptr) {
    watch(pointer, length, kUse, code);
  } else if (t_watched != nullptr && at - t_fast.stack.begin >= t_fast.stack.length) {
    const Watching runtime(nullptr);
    kUse == Use::write ? block->write({at, length}, code) : block->read({at, length}, code);
  }
}

// A volatile flag of the host's orders things as an atomic does.
void on_volatile(const void* at, std::size_t length, bool write, Address code) {
  if (in_kernel()) {
    const Watching runtime(nullptr);
    t_fast.block->volatile_access({address_of(at), length}, write, code);
  } else if (write) {
    if (watch(at, length, Use::atomic_write, code)) {
      release(at);
    }
  } else if (watch(at, length, Use::atomic_read, code)) {
    t_watched->polled(address_of(at));
  }
}

template <typename Operation>
auto atomically(const volatile void* at, std::size_t length, Use use, Address code,
                Operation operation) {
  watch(at, length, use, code);
  if (use == Use::atomic_write) {
    release(at);
  }
  const auto result = operation();
  acquire(at);
  return result;
}

}  // namespace

#define ACCESSES(bytes)                                                                         \
  void __tsan_read##bytes(void* at) {                                                           \
    if (!is_known_read<bytes>(address_of(at))) {                                                \
      watch_plain<Use::read>(at, bytes, GPULESS_CALLER);                                        \
    }                                                                                           \
  }                                                                                             \
  void __tsan_write##bytes(void* at) { watch_plain<Use::write>(at, bytes, GPULESS_CALLER); }    \
  void __tsan_volatile_read##bytes(void* at) { on_volatile(at, bytes, false, GPULESS_CALLER); } \
  void __tsan_volatile_write##bytes(void* at) { on_volatile(at, bytes, true, GPULESS_CALLER); }

// Every memory order counts as the strongest.
#define CHANGE(bits, name, builtin)                                                  \
  std::uint##bits##_t __tsan_atomic##bits##_##name(std::uint##bits##_t* at,          \
                                                   std::uint##bits##_t value, int) { \
    return atomically(at, bits / 8, Use::atomic_write, GPULESS_CALLER,               \
                      [&] { return builtin(at, value, __ATOMIC_SEQ_CST); });         \
  }
#define COMPARE(bits, name)                                                                 \
  bool __tsan_atomic##bits##_##name(std::uint##bits##_t* at, std::uint##bits##_t* expected, \
                                    std::uint##bits##_t value, int, int) {                  \
    return atomically(at, bits / 8, Use::atomic_write, GPULESS_CALLER, [&] {                \
      return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST,      \
                                         __ATOMIC_SEQ_CST);                                 \
    });                                                                                     \
  }
#define ATOMICS(bits)                                                                         \
  std::uint##bits##_t __tsan_atomic##bits##_load(std::uint##bits##_t* at, int) {              \
    return atomically(at, bits / 8, Use::atomic_read, GPULESS_CALLER,                         \
                      [&] { return __atomic_load_n(at, __ATOMIC_SEQ_CST); });                 \
  }                                                                                           \
  void __tsan_atomic##bits##_store(std::uint##bits##_t* at, std::uint##bits##_t value, int) { \
    watch(at, bits / 8, Use::atomic_write, GPULESS_CALLER);                                   \
    release(at);                                                                              \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                            \
  }                                                                                           \
  CHANGE(bits, exchange, __atomic_exchange_n)                                                 \
  CHANGE(bits, fetch_add, __atomic_fetch_add)                                                 \
  CHANGE(bits, fetch_sub, __atomic_fetch_sub)                                                 \
  CHANGE(bits, fetch_and, __atomic_fetch_and)                                                 \
  CHANGE(bits, fetch_or, __atomic_fetch_or)                                                   \
  CHANGE(bits, fetch_xor, __atomic_fetch_xor)                                                 \
  CHANGE(bits, fetch_nand, __atomic_fetch_nand)                                               \
  COMPARE(bits, compare_exchange_strong)                                                      \
  COMPARE(bits, compare_exchange_weak)

extern "C" {

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

void __tsan_read_range(void* at, std::size_t length) {
  watch(at, length, Use::read, GPULESS_CALLER);
}
void __tsan_write_range(void* at, std::size_t length) {
  watch(at, length, Use::write, GPULESS_CALLER);
}
void __tsan_vptr_update(void* /*at*/, void* /*table*/) {}
void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int /*order*/) {}

void __tsan_init() {
  if (!g_instrumented) {
    g_instrumented = true;
    t_watched = &self();
  }
}

void __tsan_func_entry(void* caller) {
  if (Actor* actor = t_watched) {
    const Watching runtime(nullptr);
    actor->frames->enter(address_of(caller));
  }
}

// A return ends the life of the frame, which lies between this one and the caller's frame pointer.
void __tsan_func_exit() {
  if (Actor* actor = t_watched) {
    if (actor->task.role == Role::host) {
      void* const* own = static_cast<void**>(__builtin_frame_address(0));
      const Address begin = address_of(static_cast<const void*>(own + 2));
      const Address end = address_of(*own);
      if (begin < end) {
        const Watching runtime(nullptr);
        end_lifetimes({begin, end - begin});
        if (is_work_roaming() || has_history(begin) || has_history(end - 1)) {
          touch({begin, end - begin}, Use::leave, GPULESS_CALLER);
        }
      }
    }
    actor->frames->leave();
  }
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
