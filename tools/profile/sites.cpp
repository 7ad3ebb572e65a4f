#include "sites.hpp"

#include <pthread.h>

#include "../shared/bits.hpp"
#include "../shared/native_stack.hpp"
#include "../shared/python_stack.hpp"
#include "../shared/text.hpp"
#include "cells.hpp"

namespace synclab::profiler {
namespace {

constexpr std::array kHowNames{"plain", "slow", "loading", "polling", "pause", "failed"};

// These are kept for the sites that name only a call.
constexpr Int kSpareSites = 256, kSpareText = 100 * kSpareSites;

// Nothing is called under it that could take the loader's lock, or the driver's.
pthread_mutex_t inserting = PTHREAD_MUTEX_INITIALIZER;

// From a hash to a number. Looking up takes no lock.
class Numbers {
 public:
  static constexpr Int kMaxSites = std::tuple_size_v<decltype(SharedCounters::sites)>;

  [[nodiscard]] Int find(std::uint64_t hash) {
    const Slot& slot = slot_of(hash);
    return slot.key == (hash | 1U) ? slot.number : -1;
  }

  [[nodiscard]] bool has_room() const { return count_ < kMaxSites - kSpareSites; }

  [[nodiscard]] bool is_half_free() const { return count_ < kMaxSites / 2; }

  Int insert(std::uint64_t hash, const char* table, const Text& text, bool may_use_spare) {
    pthread_mutex_lock(&inserting);
    Int number = find(hash);
    const Int used = process().text;
    const Int room =
        static_cast<Int>(shared_counters->text.size()) - used - (may_use_spare ? 0 : kSpareText);
    if (number < 0 && text.is_whole() && static_cast<Int>(text.size()) + 32 < room &&
        (may_use_spare ? count_ < kMaxSites : has_room())) {
      number = count_++;
      process().text = used + std::snprintf(&shared_counters->text[used], room, "{\"%s\":%ld,%s}\n",
                                            table, number, text.c_str());
      Slot& slot = slot_of(hash);
      slot.number = number;
      slot.key = hash | 1U;
    }
    pthread_mutex_unlock(&inserting);
    return number;
  }

 private:
  struct Slot {
    std::atomic<std::uint64_t> key;
    Int number;
  };

  Slot& slot_of(std::uint64_t hash) {
    for (std::size_t index = hash >> 8U;; ++index) {
      Slot& slot = slots_[index % slots_.size()];
      if (const std::uint64_t key = slot.key; key == 0 || key == (hash | 1U)) {
        return slot;
      }
    }
  }

  std::array<Slot, 2 * kMaxSites> slots_;
  Cell count_;
};

Numbers sites;
Numbers names;

struct NoStack {
  static std::uint64_t hash() { return 0; }
  static void describe(Text& text) { text.print(R"("native":[])"); }
};

template <typename Stack>
Int describe(std::uint64_t hash, const Stack& stack, const char* call, Role role, How how) {
  Text text;
  text.print(R"("call":"%s","role":"%s","how":"%s",)", call, kRoleNames[static_cast<int>(role)],
             kHowNames[static_cast<int>(how)]);
  if constexpr (std::is_same_v<Stack, NativeStack>) {
    stack.describe(text, profiler::number_of);
  } else {
    stack.describe(text);
    note_files_in(text.c_str());
  }
  return sites.insert(hash, "site", text, std::is_same_v<Stack, NoStack>);
}

template <typename Stack>
Int number_of(const Stack& stack, const char* call, Role role, How how) {
  const std::uint64_t hash =
      mix(mix(stack.hash(), reinterpret_cast<std::uintptr_t>(call)), static_cast<unsigned>(how));
  const Int number = sites.find(hash);
  const bool may_add = sites.has_room() || std::is_same_v<Stack, NoStack>;
  return number < 0 && may_add ? describe(hash, stack, call, role, how) : number;
}

}  // namespace

Site& site_here(const char* call, Role role, How how) {
  // Launches are many. Their callers would fill the table, and unwinding each of a Python
  // library's own threads would slow the very stretch that is being traced.
  const bool is_launch = !has_site(role) && how == How::plain;
  const PythonStack python(is_launch ? 0 : PythonStack::kMaxCallers);
  const bool is_native = python.is_empty() && (!is_launch || process().python <= 0);
  Int number = is_native ? number_of(NativeStack::here(), call, role, how)
                         : number_of(python, call, role, how);
  if (number < 0) {
    number = number_of(NoStack(), call, role, how);
  }
  return number < 0 ? shared_counters->sites.back() : shared_counters->sites[number];
}

void publish_python() {
  if (Text text; describe_python(text)) {
    process().text += std::snprintf(&shared_counters->text[process().text], text.size() + 32,
                                    "{\"layout\":%s}\n", text.c_str());
  }
}

bool has_names_to_spare() { return names.is_half_free(); }

Int number_of(const char* name) {
  std::uint64_t hash = 0;
  for (const char* letter = name; *letter != '\0'; ++letter) {
    hash = mix(hash, static_cast<unsigned char>(*letter));
  }
  if (const Int number = names.find(hash); number >= 0 || !names.has_room()) {
    return number;
  }
  Text text;
  text.print(R"("text":)");
  text.quote(name);
  return names.insert(hash, "name", text, false);
}

}  // namespace synclab::profiler
