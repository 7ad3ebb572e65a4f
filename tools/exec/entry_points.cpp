// A function for each of those in calls.hpp. None is exported: hooks.hpp says how a program comes
// to call them. They are exchanged for the driver's by address, which settles both the version and
// the kind of default stream.
#include <dlfcn.h>

#include <array>

#include "driver.hpp"
#include "hooks.hpp"
#include "modes.hpp"
#include "settings.hpp"
#include "sleeping.hpp"

namespace synclab::exec {
namespace {

using Kind = CallKind;

// A driver behind a loader hands out its own addresses, which are not those of libcuda.so.1.
void* swapped_by_name(void* address) {
  Dl_info symbol{};
  if (dladdr(address, &symbol) == 0 || symbol.dli_saddr != address || symbol.dli_sname == nullptr) {
    return address;
  }
  const Id id = call_named(symbol.dli_sname);
  return id != Id::end && address_of(id) != nullptr ? entry_point(id) : address;
}

template <typename... Rest>
Result get_address(Real real, Word name, Word found, Rest... rest) {
  const Result result = real(name, found, rest...);
  if (result == kSuccess && found != 0) {
    hook_new_libraries();
    void*& address = *pointer<void*>(found);
    address = is_behind_loader() ? swapped_by_name(swapped(address)) : swapped(address);
  }
  return result;
}

// A launch that blocks waits for its own kernel, and not for room in the queue.
Kind as_launch(Kind kind) { return settings().launches_block ? Kind::may_wait : kind; }

template <typename... Rest>
Result launch_kernel(Real real, Word kernel, Rest... rest) {
  const InCall call(as_launch(Kind::kernel), kernel);
  return real(kernel, rest...);
}

Result launch_configured(Real real, Word configuration, Word kernel, Word arguments, Word extra) {
  const InCall call(as_launch(Kind::kernel), kernel);
  return real(configuration, kernel, arguments, extra);
}

// Graphs are not told apart, since some programs make a new one for each step.
Result launch_graph(Real real, Word graph, Word stream) {
  const InCall call(as_launch(Kind::graph), 0);
  return real(graph, stream);
}

Result query(Real real, Word handle) {
  if (!settings().slow_polling) {
    return real(handle);
  }
  before_query();
  const Result result = real(handle);
  after_query(result);
  return result;
}

// The depth of the stack tells most paths to a call apart, and costs nothing to read.
template <Kind kKind, typename... Arguments>
Result wait(Real real, Arguments... arguments) {
  const auto depth = reinterpret_cast<Word>(__builtin_frame_address(0));
  const ModeCheck check;
  const InCall call(kKind, depth << 8U | static_cast<Word>(real.id));
  return real(arguments...);
}

template <typename... Arguments>
Result synchronize(Real real, Arguments... arguments) {
  return wait<Kind::synchronize>(real, arguments...);
}

template <typename... Arguments>
Result may_wait(Real real, Arguments... arguments) {
  return wait<Kind::may_wait>(real, arguments...);
}

// clang-format off
#define SYNCLAB_TAKE_0
#define SYNCLAB_TAKE_1 Word a
#define SYNCLAB_TAKE_2 SYNCLAB_TAKE_1, Word b
#define SYNCLAB_TAKE_3 SYNCLAB_TAKE_2, Word c
#define SYNCLAB_TAKE_4 SYNCLAB_TAKE_3, Word d
#define SYNCLAB_TAKE_5 SYNCLAB_TAKE_4, Word e
#define SYNCLAB_TAKE_10 SYNCLAB_TAKE_5, Word f, Word g, Word h, Word i, Word j
#define SYNCLAB_TAKE_11 SYNCLAB_TAKE_10, Word k
#define SYNCLAB_PASS_0
#define SYNCLAB_PASS_1 , a
#define SYNCLAB_PASS_2 , a, b
#define SYNCLAB_PASS_3 , a, b, c
#define SYNCLAB_PASS_4 , a, b, c, d
#define SYNCLAB_PASS_5 , a, b, c, d, e
#define SYNCLAB_PASS_10 , a, b, c, d, e, f, g, h, i, j
#define SYNCLAB_PASS_11 , a, b, c, d, e, f, g, h, i, j, k
#define SYNCLAB_DEFINE(name, count, handler)             \
  Result name(SYNCLAB_TAKE_##count) {                    \
    return handler(Real{Id::name} SYNCLAB_PASS_##count); \
  }
// clang-format on
SYNCLAB_CALLS(SYNCLAB_DEFINE)

}  // namespace

void* entry_point(Id id) {
#define SYNCLAB_OWN(name, count, handler) reinterpret_cast<void*>(name),
  return std::array{SYNCLAB_CALLS(SYNCLAB_OWN)}[static_cast<std::size_t>(id)];
}

}  // namespace synclab::exec
