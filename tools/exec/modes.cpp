#include "modes.hpp"

#include <array>
#include <atomic>

#include "hooks.hpp"
#include "settings.hpp"
#include "sleeping.hpp"
#include "synclab/wait/linux_clock.hpp"

namespace synclab::exec {
namespace {

// What the program asked of a device, a context or a stream. Where two share a place, the earlier
// is forgotten, and reads back as the default.
class RequestedModes {
 public:
  void remember(Word owner, unsigned mode) { place_of(owner) = owner << 3U | mode; }
  bool knows(Word owner) { return place_of(owner) >> 3U == owner; }
  unsigned recall(Word owner, unsigned otherwise) {
    const Word entry = place_of(owner);
    return entry >> 3U == owner ? entry & kModeBits : otherwise;
  }

 private:
  std::atomic<Word>& place_of(Word owner) { return entries_[owner % entries_.size()]; }
  std::array<std::atomic<Word>, 509> entries_;
};

constexpr unsigned kMapHost = 8;  // Reads back as set, but may not be given.

RequestedModes of_contexts;
RequestedModes of_streams;
std::atomic<bool> yields;
std::atomic<bool> has_set_primaries;
std::atomic<bool> has_replaced_blocking;
std::atomic<bool> has_seen_wait_without_yield;

// An int fills only half of its word.
Word primary_of(Word device) { return Word{static_cast<unsigned>(device)} + 1; }

bool is_adaptive() { return settings().forced_mode == 0; }

// Whether the adaptive wait may put Yield in the place of this mode. BlockingSync already sleeps,
// so it gives way only to a sleep that is known to work: one that was seen to, or one hooked into
// libcuda.so.1 itself, which is the layout that was measured.
bool may_replace(unsigned mode) {
  hook_new_libraries();
  if (mode != kBlocking) {
    return is_yield_hooked();
  }
  return has_yielded_in_wait() ||
         (is_yield_hooked() && !is_behind_loader() && !has_seen_wait_without_yield);
}

// Flags that name two modes stay as they are, so that the driver refuses them as it would have.
unsigned enforced(Word flags) {
  const auto asked = static_cast<unsigned>(flags);
  const unsigned mode = asked & kModeBits;
  if ((mode & (mode - 1)) != 0 || (is_adaptive() && !may_replace(mode))) {
    return asked;
  }
  if (is_adaptive() && mode == kBlocking) {
    has_replaced_blocking = true;
  }
  return (asked & ~kModeBits) | (is_adaptive() ? kYield : settings().forced_mode);
}

void remember(Word owner, Word flags) {
  of_contexts.remember(owner, flags & kModeBits);
  yields = (flags & kModeBits) == kYield;
}

void show_requested(Word owner, unsigned* flags) {
  if (is_adaptive() && (*flags & kModeBits) == kYield) {
    *flags = (*flags & ~kModeBits) | of_contexts.recall(owner, 0);
  }
}

// This makes no context. It only sets the flags that one has, or will have.
void enforce_on_primary(Word device) {
  unsigned flags = 0;
  int active = 0;
  if (Real{Id::cuDevicePrimaryCtxGetState}(device, &flags, &active) == kSuccess &&
      enforced(flags) != flags) {
    of_contexts.remember(primary_of(device), flags & kModeBits);
    Real{Id::cuDevicePrimaryCtxSetFlags_v2}(device, enforced(flags) & ~kMapHost);
  }
}

void enforce_on_primaries() {
  int count = 0;
  if (Real{Id::cuDeviceGetCount}(&count) == kSuccess) {
    has_set_primaries = true;
    for (int device = 0; device < count; ++device) {
      enforce_on_primary(device);
    }
  }
}

Word current_owner() {
  Word context = 0;
  int device = 0;
  Real{Id::cuCtxGetCurrent}(&context);
  if (of_contexts.knows(context) || Real{Id::cuCtxGetDevice}(&device) != kSuccess) {
    return context;
  }
  return primary_of(device);
}

void restore_blocking() {
  unsigned flags = 0;
  if (of_contexts.recall(current_owner(), 0) != kBlocking ||
      Real{Id::cuCtxGetFlags}(&flags) != kSuccess || (flags & kModeBits) != kYield) {
    return;
  }
  flags = (flags & ~kModeBits & ~kMapHost) | kBlocking;
  int device = 0;
  // A driver older than CUDA 12.1 can change only a primary context.
  if (Real{Id::cuCtxSetFlags}(flags) == kNotSupported &&
      Real{Id::cuCtxGetDevice}(&device) == kSuccess) {
    Real{Id::cuDevicePrimaryCtxSetFlags_v2}(device, flags);
  }
}

Result created(Result result, Word context, Word flags) {
  if (result == kSuccess) {
    remember(*pointer<Word>(context), flags);
  }
  return result;
}

}  // namespace

bool program_yields() { return yields.load(std::memory_order_relaxed); }

ModeCheck::ModeCheck() {
  if (!has_set_primaries.load(std::memory_order_relaxed)) {
    enforce_on_primaries();
  }
  if (has_replaced_blocking.load(std::memory_order_relaxed) && !has_yielded_in_wait()) {
    began_ = detail::LinuxClock::now();
  }
}

ModeCheck::~ModeCheck() {
  constexpr Microseconds kSurelyWaited{1000};
  if (began_ && !has_yielded_in_wait() && detail::LinuxClock::now() - *began_ > kSurelyWaited) {
    has_seen_wait_without_yield = true;
    restore_blocking();
  }
}

Result initialize(Real real, Word flags) {
  const Result result = real(flags);
  if (result == kSuccess) {
    enforce_on_primaries();
  }
  return result;
}

Result retain_primary(Real real, Word context, Word device) {
  const Result result = real(context, device);
  if (result == kSuccess) {
    enforce_on_primary(device);
  }
  return result;
}

Result reset_primary(Real real, Word device) {
  const Result result = real(device);
  if (result == kSuccess) {
    enforce_on_primary(device);
  }
  return result;
}

Result set_primary_flags(Real real, Word device, Word flags) {
  const Result result = real(device, enforced(flags));
  if (result == kSuccess) {
    remember(primary_of(device), flags);
  }
  return result;
}

Result get_primary_state(Real real, Word device, Word flags, Word active) {
  const Result result = real(device, flags, active);
  if (result == kSuccess) {
    show_requested(primary_of(device), pointer<unsigned>(flags));
  }
  return result;
}

Result create_context(Real real, Word context, Word flags, Word device) {
  return created(real(context, enforced(flags), device), context, flags);
}

Result create_context(Real real, Word context, Word parameters, Word flags, Word device) {
  return created(real(context, parameters, enforced(flags), device), context, flags);
}

Result create_context(Real real, Word context, Word parameters, Word count, Word flags,
                      Word device) {
  return created(real(context, parameters, count, enforced(flags), device), context, flags);
}

Result set_context_flags(Real real, Word flags) {
  const Result result = real(enforced(flags));
  if (result == kSuccess) {
    remember(current_owner(), flags);
  }
  return result;
}

Result get_context_flags(Real real, Word flags) {
  const Result result = real(flags);
  if (result == kSuccess) {
    show_requested(current_owner(), pointer<unsigned>(flags));
  }
  return result;
}

// An event that does not block spins, and yields where its context does.
Result create_event(Real real, Word event, Word flags) {
  if (is_adaptive()) {
    return real(event, flags);
  }
  const bool blocks = settings().forced_mode == kBlocking;
  return real(event, blocks ? flags | kBlockingEvent : flags & ~Word{kBlockingEvent});
}

Result set_stream_attribute(Real real, Word stream, Word attribute, Word value) {
  const bool is_policy = static_cast<unsigned>(attribute) == kPolicyAttribute && value != 0;
  const unsigned asked = is_policy ? *pointer<unsigned>(value) : 0;
  const unsigned mode = asked == 0 || asked > kPolicyBlocking ? 0 : enforced(0);
  // A stream's policy is never restored, so its sleep gives way only to one that was seen to work.
  if (mode == 0 || (asked == kPolicyBlocking && is_adaptive() && !has_yielded_in_wait())) {
    return real(stream, attribute, value);
  }
  alignas(Word) std::array<unsigned, 16> policy{};  // The size of CUstreamAttrValue.
  policy[0] = mode == kBlocking ? kPolicyBlocking : mode == kYield ? kPolicyYield : kPolicySpin;
  const Result result = real(stream, attribute, policy.data());
  if (result == kSuccess) {
    of_streams.remember(stream, asked);
  }
  return result;
}

Result get_stream_attribute(Real real, Word stream, Word attribute, Word value) {
  const Result result = real(stream, attribute, value);
  if (result == kSuccess && static_cast<unsigned>(attribute) == kPolicyAttribute && is_adaptive() &&
      *pointer<unsigned>(value) == kPolicyYield) {
    *pointer<unsigned>(value) = of_streams.recall(stream, kPolicyYield);
  }
  return result;
}

}  // namespace synclab::exec
