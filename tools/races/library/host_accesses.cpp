#include "host_accesses.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <utility>

#include "driver.hpp"
#include "held_pages.hpp"
#include "instructions.hpp"
#include "pinned.hpp"
#include "sites.hpp"

namespace synclab::races {
namespace {

// A step takes two signals. With these used up, a page is opened and what follows is not seen.
constexpr double kStepsInHand = 20'000, kStepsASecond = 2'000;

struct OfThread {
  std::array<Address, 4> stepping;  // One instruction can touch several pages.
  std::size_t pages;
  Address last_read;
  std::tuple<Site, Address, Serial> last_record;
  std::uint64_t changes;  // Of the pages' protection, at the last fault that had no explanation.
};
thread_local OfThread per_thread{};

// What is a race already leaves half of the steps to the others.
bool take_step(bool races) {
  static double left = kStepsInHand;
  static auto last = Clock::now();
  const std::chrono::duration<double> since = Clock::now() - last;
  last = Clock::now();
  left = std::min(kStepsInHand, left + kStepsASecond * since.count());
  const bool has_one = left >= (races ? kStepsInHand / 2 : 1);
  left -= has_one ? 1 : 0;
  return has_one;
}

bool is_programs() {
  return running_host_function != nullptr ||
         (in_library == 0 && current_call == nullptr && !is_drivers_thread());
}

// A line is recorded once for each `place`, until something else is queued.
void record(const Piece& piece, Address place) {
  const Site site = site_here();
  const Locked state;
  if (per_thread.last_record == std::tuple(site, place, state->streams.serial())) {
    return;
  }
  const auto* function = running_host_function;
  Work work = function != nullptr ? *(*function)->work : state->streams.next_on_host();
  work.site = site != 0 ? site : work.site;
  state->queue.insert(function != nullptr ? *function : state->queue.end(),
                      {std::make_shared<const Work>(std::move(work)), {piece}, true});
  per_thread.last_record = {site, place, state->streams.serial()};
}

Piece some_of(Range range, bool write) {
  Piece piece(range, write ? Use::write : Use::read);
  piece.is_partial = true;
  return piece;
}

enum class Outcome : std::uint8_t { programs_own, go_on, step };

Outcome on_fault(Address address, bool write, Instruction instruction) {
  using Meets = Pages::Meets;
  const Range byte{address, address + 1};
  const Range wide{address, address + instruction.widest};
  const Range page = Pages::around(byte);
  const bool is_judged = is_programs();
  std::optional<Piece> piece;
  Meets meets = Meets::nothing;
  bool steps = false;
  {
    const Locked state;
    if (!state->pages.watches(page)) {  // Another thread may just have opened it.
      const std::uint64_t changes = state->pages.changes();
      return std::exchange(per_thread.changes, changes) != changes ? Outcome::go_on
                                                                   : Outcome::programs_own;
    }
    meets = state->pages.meets(byte, write);
    const bool polls = !write && address == per_thread.last_read;
    per_thread.last_read = write ? 0 : address;
    steps = is_judged && !instruction.is_locked && per_thread.pages < per_thread.stepping.size() &&
            (polls || take_step(meets == Meets::work));
    if (steps) {
      per_thread.stepping[per_thread.pages++] = page.begin;
      state->pages.open_briefly(page);
    } else if (instruction.is_locked) {  // A futex on a protected page would end the process.
      state->pages.open_for_good(page);
      state->findings.not_seen("host_edges");
    } else {
      state->pages.open(page);
    }
    if (meets == Meets::work || (meets == Meets::guess && (steps || instruction.is_locked))) {
      piece.emplace(byte, write ? Use::write : Use::read);
    } else if (!steps && !instruction.is_locked) {
      piece = some_of(page, true);
      piece->may_only_read = !write;
    } else if (state->pages.meets(wide, write) != Meets::nothing) {
      piece = some_of(wide, write);
    }
  }
  if (is_judged && piece) {
    record(*piece, (meets == Meets::work ? address / 256 : address) * 2 + (write ? 1 : 0));
  }
  return steps ? Outcome::step : Outcome::go_on;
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
  if (!is_active || protect_pages == nullptr || info->si_code != SEGV_ACCERR ||
      (registers[REG_ERR] & kFetches) != 0 || !may_be_pinned({address, address + 1})) {
    return false;
  }
  const sigset_t& blocked = static_cast<ucontext_t*>(context)->uc_sigmask;
  const bool blocks_any = *reinterpret_cast<const Address*>(&blocked) != 0;  // As a handler does.
  if ((blocks_any && is_in_programs_handler()) || Locked::by_this_thread()) {
    const Range page = Pages::around({address, address + 1});
    faults_in_handlers += is_pinned(page) ? 1 : 0;
    return is_pinned(page) && protect_pages(page.begin, page.size(), PROT_READ | PROT_WRITE);
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is a register.
  const auto* code = reinterpret_cast<const unsigned char*>(registers[REG_RIP]);
  const Outcome outcome =
      on_fault(address, (registers[REG_ERR] & kWrites) != 0, instruction_at(code));
  registers[REG_EFL] |= outcome == Outcome::step ? kTrapFlag : 0;
  return outcome != Outcome::programs_own;
}
// NOLINTEND(bugprone-signed-bitwise)
#else
bool (*const on_signal)(int, siginfo_t*, void*) = nullptr;
#endif

}  // namespace

void record_if_it_meets_work(const Piece& piece) {
  if (Locked()->pages.meets(piece, writes(piece.use)) != Pages::Meets::nothing && is_programs()) {
    record(piece, piece.begin ^ piece.size() << 40U);
  }
}

bool is_in_programs_handler() {
  struct Walk {
    int frames, interrupted;
  } walk{};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* given) {
        auto& [frames, interrupted] = *static_cast<Walk*>(given);
        int is_interrupted = 0;
        _Unwind_GetIPInfo(frame, &is_interrupted);
        interrupted += is_interrupted;
        return ++frames < 24 ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.interrupted > 1 || Locked::by_this_thread();
}

bool attach_to_guard(void (*finish)()) {
  static const Hooks kHooks{on_signal, hold_pages, release_pages, stop_watching, finish};
  const auto attach = reinterpret_cast<decltype(&synclab_guard_attach)>(
      dlsym(RTLD_DEFAULT, "synclab_guard_attach"));
  protect_pages = attach != nullptr ? attach(&kHooks) : nullptr;
  // A rank that the command did not start cannot ask for a page, and XPMEM maps it unasked.
  const bool shares_pages =
      std::getenv("SYNCLAB_RACES_AMONG_RANKS") != nullptr ||
      (access("/dev/xpmem", F_OK) == 0 && dlsym(RTLD_DEFAULT, "MPI_Init") != nullptr);
  return protect_pages != nullptr && !shares_pages;
}

}  // namespace synclab::races
