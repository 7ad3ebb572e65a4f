#include "host_accesses.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "../guard/hooks.hpp"
#include "memory.hpp"
#include "sites.hpp"

namespace synclab::races {
namespace {

// A step takes two signals. With these used up, a page is opened and what follows is not seen.
constexpr double kMaxSteps = 20'000, kStepsASecond = 2'000;

struct OfThread {
  std::array<Address, 4> stepping;  // One instruction can touch several pages.
  std::size_t pages;
  Address last_read;
  Serial last_serial;
  Address unexplained;
  unsigned retries;
};
thread_local OfThread per_thread{};

bool take_step() {
  static double left = kMaxSteps;
  static auto last = Clock::now();
  const std::chrono::duration<double> since = Clock::now() - last;
  last = Clock::now();
  left = std::min(kMaxSteps, left + kStepsASecond * since.count());
  const bool has_one = left >= 1;
  left -= has_one ? 1 : 0;
  return has_one;
}

bool is_programs() {
  return running_host_function != nullptr ||
         (in_library == 0 && current_call == nullptr && !is_drivers_thread());
}

void record(const Piece& piece) {
  const Site site = site_here();
  const Locked state;
  const auto* function = running_host_function;
  Work work = function != nullptr ? *(*function)->work : state->streams.next_on_host();
  work.site = site != 0 ? site : work.site;
  state->queue.insert(function != nullptr ? *function : state->queue.end(),
                      {std::make_shared<const Work>(std::move(work)), {piece}, true});
  per_thread.last_serial = state->streams.serial();
}

void open_at_once(Range page) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): addresses are kept as numbers.
  mprotect(reinterpret_cast<void*>(page.begin), page.size(), PROT_READ | PROT_WRITE);
}

enum class Outcome : std::uint8_t { programs_own, go_on, step };

Outcome on_fault(Address address, bool write) {
  const Range byte{address, address + 1};
  const Range page = Pages::around(byte);
  if (!is_active || Locked::by_this_thread()) {  // In a forked child, or in a signal's handler.
    open_at_once(page);
    per_thread.retries =
        std::exchange(per_thread.unexplained, address) == address ? per_thread.retries + 1 : 0;
    return per_thread.retries < 3 ? Outcome::go_on : Outcome::programs_own;
  }
  const bool is_judged = is_programs();
  Piece piece(byte, write ? Use::write : Use::read);
  Outcome outcome = Outcome::go_on;
  {
    const Locked state;
    if (!state->pages.watches(page)) {  // Another thread may just have opened it.
      per_thread.retries =
          std::exchange(per_thread.unexplained, address) == address ? per_thread.retries + 1 : 0;
      return per_thread.retries < 3 ? Outcome::go_on : Outcome::programs_own;
    }
    per_thread.unexplained = 0;
    const Pages::Meets meets = state->pages.meets(byte, write);
    const bool polls = !write && address == per_thread.last_read;
    per_thread.last_read = write ? 0 : address;
    if (is_judged && meets != Pages::Meets::work && per_thread.pages < per_thread.stepping.size() &&
        (polls || take_step())) {
      per_thread.stepping[per_thread.pages++] = page.begin;
      state->pages.open_briefly(page);
      if (meets == Pages::Meets::nothing ||
          (polls && per_thread.last_serial == state->streams.serial())) {
        return Outcome::step;
      }
      outcome = Outcome::step;
    } else {
      state->pages.open(page);
      if (meets != Pages::Meets::work) {
        piece = Piece(page, Use::write);
        piece.is_partial = true;
        piece.may_only_read = !write;
      }
    }
  }
  if (is_judged) {
    record(piece);
  }
  return outcome;
}

#ifdef __x86_64__
// NOLINTBEGIN(bugprone-signed-bitwise): the system declares the registers as signed.
constexpr greg_t kTrapFlag = 0x100, kWrites = 2, kFetches = 16;

bool on_signal(int number, siginfo_t* info, void* context) {
  auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (number == SIGTRAP) {
    if (per_thread.pages == 0 || (registers[REG_EFL] & kTrapFlag) == 0) {
      return false;
    }
    registers[REG_EFL] &= ~kTrapFlag;
    const Locked state;
    for (; per_thread.pages != 0; --per_thread.pages) {
      const Range page = Pages::around({per_thread.stepping[per_thread.pages - 1],
                                        per_thread.stepping[per_thread.pages - 1] + 1});
      if (state->pages.watches(page)) {
        state->pages.refresh(page);
      }
    }
    return true;
  }
  const auto address = reinterpret_cast<Address>(info->si_addr);
  if (info->si_code != SEGV_ACCERR || (registers[REG_ERR] & kFetches) != 0 ||
      !may_be_pinned({address, address + 1})) {
    return false;
  }
  const Outcome outcome = on_fault(address, (registers[REG_ERR] & kWrites) != 0);
  registers[REG_EFL] |= outcome == Outcome::step ? kTrapFlag : 0;
  return outcome != Outcome::programs_own;
}
// NOLINTEND(bugprone-signed-bitwise)
#else
bool (*const on_signal)(int, siginfo_t*, void*) = nullptr;
#endif

using Holds = std::vector<Pages::Hold>;

// It is held even if nothing is protected now, since another thread may queue work meanwhile.
void* hold(void* held, const void* begin, std::size_t bytes, bool writes) {
  const Range range{reinterpret_cast<Address>(begin), reinterpret_cast<Address>(begin) + bytes};
  if (bytes == 0 || !may_be_pinned(range) || !is_active || Locked::by_this_thread()) {
    return held;
  }
  auto* holds = static_cast<Holds*>(held);
  bool meets = false;
  {
    const Locked state;
    const Buffer* buffer = state->buffers.first_in(range);
    if (buffer == nullptr || buffer->side != Side::pinned) {
      return held;
    }
    holds = holds != nullptr ? holds : new Holds;
    holds->push_back(state->pages.hold(Pages::around(range)));
    meets = state->pages.meets(range, writes) != Pages::Meets::nothing;
  }
  if (meets && is_programs()) {
    record({range, writes ? Use::write : Use::read});
  }
  return holds;
}

void release(void* held) {
  const std::unique_ptr<Holds> holds(static_cast<Holds*>(held));
  const Locked state;
  for (const Pages::Hold each : *holds) {
    state->pages.release(each);
  }
}

}  // namespace

bool attach_to_guard(void (*finish)()) {
  static const Hooks kHooks{on_signal, hold, release, finish};
  const auto attach = reinterpret_cast<decltype(&synclab_guard_attach)>(
      dlsym(RTLD_DEFAULT, "synclab_guard_attach"));
  if (attach == nullptr || kHooks.on_signal == nullptr || sysconf(_SC_PAGESIZE) != Pages::kSize) {
    return false;
  }
  attach(&kHooks);
  return true;
}

}  // namespace synclab::races
