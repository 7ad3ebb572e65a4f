#include "findings.hpp"

#include <array>
#include <set>

#include "../../shared/text.hpp"
#include "sites.hpp"

namespace synclab::races {
namespace {

constexpr std::size_t kMaxSteps = 65536, kMaxStreams = 4096, kMaxRaces = 1000, kMaxNotSeen = 1000;
constexpr std::size_t kAround = 2, kBetween = 6;  // Steps that are shown beside each access.

constexpr std::array kKinds{"host",   "host_function", "kernel", "copy",
                            "memset", "allocation",    "flag"};
constexpr std::array kUses{"read", "write", "read", "write", "atomic", "read", "allocate", "free"};
constexpr std::array kSides{"pageable", "pinned", "device", "managed"};
constexpr std::array kStreamKinds{"legacy", "blocking", "non_blocking"};

std::string json(const char* value) {
  Text text;
  text.quote(value);
  return text.c_str();
}
std::string json(std::uint64_t value) { return std::to_string(value); }
std::string json(std::string already) { return already; }

std::string members_of() { return {}; }
template <typename Value, typename... Rest>
std::string members_of(const char* key, const Value& value, const Rest&... rest) {
  return json(key) + ":" + json(value) + (sizeof...(rest) != 0 ? "," : "") + members_of(rest...);
}
template <typename... Members>
std::string object(const Members&... members) {
  return "{" + members_of(members...) + "}";
}

void append(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ",") + item;
}

template <typename Names, typename Enum>
const char* name_in(const Names& names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

}  // namespace

void Findings::add_stream(std::uint32_t number, StreamKind kind, std::uintptr_t handle) {
  streams_[number] = {kind, handle};
  if (streams_.size() > kMaxStreams) {
    streams_.erase(std::next(streams_.begin(), kMaxStreams / 2));
  }
}

void Findings::add_step(const Step& step) {
  steps_.push_back(step);
  if (steps_.size() > kMaxSteps) {
    steps_.pop_front();
  }
}

void Findings::add_work(const Work& work) {
  kernels += work.kind == Kind::kernel ? 1 : 0;
  copies += work.kind == Kind::copy || work.kind == Kind::memset ? 1 : 0;
  add_step({work.serial, work.name, work.site, work.stream, 0, true});
}

void Findings::not_seen(const char* reason, Site site, const char* name, Site other) {
  const bool has_room =
      not_seen_.size() < kMaxNotSeen || not_seen_.count({reason, site, name, other}) != 0;
  ++(has_room ? not_seen_[{reason, site, name, other}] : not_seen_[{reason, 0, "", 0}]);
}

std::string Findings::describe_stream(std::uint32_t number) const {
  const auto found = streams_.find(number);
  if (found == streams_.end()) {
    return object("number", number, "kind", number == 0 ? "host" : "blocking", "handle",
                  std::uint64_t{0});
  }
  return object("number", number, "kind", name_in(kStreamKinds, found->second.first), "handle",
                found->second.second);
}

std::string Findings::describe_access(const Access& access) const {
  const Work& work = *access.work;
  return object("kind", name_in(kKinds, work.kind), "name", work.name, "site", work.site,
                "replayed", work.replayed, "replay", work.replay, "serial", work.serial, "use",
                access.piece.may_only_read ? "use" : name_in(kUses, access.piece.use), "stream",
                describe_stream(work.stream));
}

// What the two streams and the host did near each access. A step says how many were left out.
std::string Findings::order_around(const Work& first, const Work& second,
                                   std::vector<Site>& sites) const {
  std::vector<Step> steps;
  for (const Step& step : steps_) {
    const auto is_theirs = [&](std::uint32_t stream) {
      return stream == first.stream || stream == second.stream;
    };
    if ((step.stream == 0 || is_theirs(step.stream)) && step.serial != first.serial &&
        step.serial != second.serial) {
      steps.push_back(step);
    }
  }
  const auto insert = [&](const Work& work) {
    const auto later = std::find_if(steps.begin(), steps.end(),
                                    [&](const Step& step) { return step.serial > work.serial; });
    const auto index = static_cast<std::size_t>(later - steps.begin());
    steps.insert(later, {work.serial, work.name, work.site, work.stream, 0, true});
    return index;
  };
  const std::size_t from = insert(first);
  const std::size_t to = insert(second);
  std::string list;
  std::uint64_t skipped = 0;
  for (std::size_t index = from - std::min(from, kAround);
       index < std::min(steps.size(), to + kAround + 1); ++index) {
    if (index > from + kBetween && index + kBetween < to) {
      ++skipped;
      continue;
    }
    const Step& step = steps[index];
    sites.push_back(step.site);
    append(list, object("serial", step.serial, "name", step.name, "site", step.site, "stream",
                        describe_stream(step.stream), "waits_for", describe_stream(step.other),
                        "is_work", std::uint64_t{step.is_work}, "skipped", skipped));
    skipped = 0;
  }
  return "[" + list + "]";
}

void Findings::add(const Verdict& verdict, const Buffer* buffer) {
  const Work& first = *verdict.first.work;
  const Work& second = *verdict.second.work;
  const std::tuple key(first.site, first.replayed, second.site, second.replayed);
  if (buffer != nullptr && buffer->is_drivers) {
    return;
  }
  if (verdict.doubt != nullptr) {
    not_seen(verdict.doubt, first.site, "", second.site);
    return;
  }
  if (races_.size() >= kMaxRaces && races_.count(key) == 0) {
    not_seen("too_many");
    return;
  }
  Race& race = races_[key];
  // It has happened again only if both lines have run again.
  if (race.count != 0 && (first.serial <= race.first || second.serial <= race.second)) {
    return;
  }
  std::tie(race.first, race.second) = std::pair(first.serial, second.serial);
  if (race.count++ == 0) {
    const Buffer none{{verdict.at, verdict.at}};
    const Buffer& in = buffer != nullptr ? *buffer : none;
    race.sites = {first.site, first.replayed, second.site, second.replayed, in.site};
    race.members =
        members_of("first", describe_access(verdict.first), "second",
                   describe_access(verdict.second), "buffer",
                   object("memory", name_in(kSides, in.side), "bytes", in.size(), "offset",
                          verdict.at - in.begin, "address", in.begin, "site", in.site),
                   "order", order_around(first, second, race.sites));
  }
}

std::string Findings::members() const {
  std::set<Site> used{0};
  std::string races;
  for (const auto& [key, race] : races_) {
    append(races, "{" + race.members + "," + members_of("count", race.count) + "}");
    used.insert(race.sites.begin(), race.sites.end());
  }
  std::string gaps;
  for (const auto& [key, count] : not_seen_) {
    const auto& [reason, site, name, other] = key;
    append(gaps, object("reason", std::string(reason).c_str(), "site", site, "name",
                        std::string(name).c_str(), "other", other, "count", count));
    used.insert({site, other});
  }
  std::string sites;
  for (const Site site : used) {
    append(sites, members_of(std::to_string(site).c_str(), describe(site)));
  }
  return members_of("kernels", kernels, "copies", copies, "repeats", repeats, "races",
                    "[" + races + "]", "not_seen", "[" + gaps + "]", "sites", "{" + sites + "}",
                    "modules", describe_modules());
}

}  // namespace synclab::races
