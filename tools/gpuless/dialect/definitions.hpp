// What the rewriter adds to the definitions of kernels and of the device's variables, so that the
// runtime knows them all before the program begins.
//
// Each gets a class of its own, a tag, whose enrol() describes it. A source may be compiled twice,
// for the host and for the device, and the tag's name is what pairs the two copies.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "launch.hpp"

namespace gpuless {

struct Key {
  const char* source;
  const std::type_info& tag;
};

using Caller = void (*)(void* function, void** arguments);

// `inside` is any address in the kernel's code.
const KernelInfo* enrol_kernel(Key key, const char* name, void* inside, int max_threads,
                               Caller call, std::initializer_list<std::size_t> parameter_sizes);
void enrol_variable(Key key, const char* name, const volatile void* variable, std::size_t length,
                    bool managed);

// `kernel` is the tag of the kernel whose own body declares it, if there is one.
void enrol_shared(Key key, const char* name, void* (*address)(), std::size_t length,
                  const std::type_info* kernel);

// Null if the code at `inside` is itself the device's copy of the kernel.
void* device_copy(const KernelInfo* kernel, void* inside);

// Naming this is enough to have it called, since it lists itself in a section that registry.cpp
// reads. A constructor would not do: the device's copy must not run the user's, and g++ ignores a
// constructor's priority in a template.
template <typename Tag>
[[gnu::used]] void at_start() {
  __asm__("1: .pushsection gpuless_host, \"aw?\"; .balign 8; .quad 1b; .popsection");
  Tag::enrol();
}

template <typename... Parameters>
struct Signature {
  static void call(void* function, void** arguments) {
    call_with(function, arguments, std::index_sequence_for<Parameters...>{});
  }

  template <std::size_t... Index>
  static void call_with(void* function, [[maybe_unused]] void** arguments,
                        std::index_sequence<Index...>) {
    reinterpret_cast<void (*)(Parameters...)>(function)(argument<Parameters>(arguments[Index])...);
  }

  // A reference is passed as a pointer is.
  template <typename T>
  using Passed = std::conditional_t<std::is_reference_v<T>, std::remove_reference_t<T>*, T>;

  template <typename T>
  static T& argument(void* slot) {
    if constexpr (std::is_reference_v<T>) {
      return **static_cast<Passed<T>*>(slot);
    } else {
      return *static_cast<T*>(slot);
    }
  }
};

// The body of a __global__ function becomes `Kernel<tag, type>{names} = [=]() mutable { body };`.
template <typename Tag, typename Function>
struct Kernel;
template <typename Tag, typename... Parameters>
struct Kernel<Tag, void(Parameters...)> {
  static void enrol(Key key, const char* name, void* code, int max_threads = 0, int /*blocks*/ = 0,
                    int /*clusters*/ = 0) {
    using Own = Signature<Parameters...>;
    inside = code;
    info = enrol_kernel(key, name, code, max_threads, Own::call,
                        {sizeof(typename Own::template Passed<Parameters>)...});
  }

  // The host's copy of a kernel only calls the device's.
  template <typename... Arguments>
  static bool forwarded(Arguments&... arguments) {
    (void)&at_start<Tag>;
    void* function = device_copy(info, inside);
    if (function != nullptr) {
      reinterpret_cast<void (*)(Parameters...)>(function)(arguments...);
    }
    return function != nullptr;
  }

  template <typename... Arguments>
  explicit Kernel(Arguments&... values) : addresses{(const void*)__builtin_addressof(values)...} {}

  template <typename Body>
  void operator=(const Body& body) const {  // NOLINT(misc-unconventional-assign-operator)
    constexpr bool kIsReference[] = {std::is_reference_v<Parameters>..., false};
    const void* arguments[sizeof...(Parameters) + 1] = {};
    for (std::size_t i = 0; i != sizeof...(Parameters); ++i) {
      arguments[i] = kIsReference[i] ? &addresses[i] : addresses[i];
    }
    const auto run = [](void* closure) { (*static_cast<Body*>(closure))(); };
    Launch::queue(*info, run, &body, sizeof body, arguments);
  }

  const void* addresses[sizeof...(Parameters) + 1];
  static inline const KernelInfo* info = nullptr;
  static inline void* inside = nullptr;
};

}  // namespace gpuless
