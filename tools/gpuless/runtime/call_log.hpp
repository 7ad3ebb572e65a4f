// The host's calls, with what each queued and waited for. Timelines and the report of a hang are
// made from it. The device's lock guards it.
#pragma once

#include <map>

#include "waits.hpp"

namespace gpuless {

inline constexpr std::size_t kMaxRecentWork = 256;

struct Queued {
  Task task;
  std::uint32_t actor;
  std::vector<std::uint64_t> after;  // Serial numbers, of work in other streams.
};

struct Entry {
  const char* name = "";
  Site site = 0;
  std::uint32_t thread = 0;
  std::vector<Queued> queued{};
  // By the order of things: this is the work that the thread did not yet know to be done.
  std::vector<Task> awaited{};
  const char* why = nullptr;
  Promise promise = Promise::none;
  bool not_ready = false;
  bool under_way = false;
  std::function<void()> if_ignored{};    // For when nothing looks at what it returns.
  std::optional<Problem> explanation{};  // Of its error.
  bool is_reported = false;              // Its error needs no further report.
};

struct CallLog {
  std::vector<Entry> first;  // Of the calls that queued or waited.
  std::size_t left_out = 0;
  std::map<std::uint32_t, Entry> latest;  // Each thread's.
  std::map<std::uint32_t, Entry> latest_wait;
  std::deque<std::shared_ptr<Op>> recent_work;  // The latest that was queued, but for markers.
  std::uint64_t not_ready = 0;                  // How often a query was answered so.
};

// Lasts for one call.
struct Calling {
  Calling(const char* name, Site site);
  ~Calling();
};

Entry& current_call();

// Whether the calling thread does not yet know that it is done.
bool is_news(const Op& op);

void note_queued(const std::shared_ptr<Op>& op);
void note_wait(const Ops& ops, const char* why, Promise promise);
void note_not_ready(const Ops& ops);

// Each thread that is in a call, and the front of each stream that is busy.
std::vector<Mention> who_waits_for_what();

}  // namespace gpuless
