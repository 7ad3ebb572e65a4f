// What one process has found, as the JSON that python/synclab/races/recording.py reads.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <tuple>

#include "buffers.hpp"
#include "judge.hpp"

namespace synclab::races {

// A call that queues or orders work.
struct Step {
  Serial serial;
  const char* name;
  Site site;
  std::uint32_t stream;
  std::uint32_t other = 0;  // The stream that it waits for.
  bool is_work = false;
};

class Findings {
 public:
  void add_stream(std::uint32_t number, StreamKind kind, std::uintptr_t handle);
  void add_step(const Step& step);
  void add_work(const Work& work);
  void add(const Verdict& verdict, const Buffer* buffer);
  // python/synclab/races/gaps.py has a sentence for each reason.
  void not_seen(const char* reason, Site site = 0, const char* name = "", Site other = 0);

  // It grows with each race or gap that is new, and not with their repeats.
  [[nodiscard]] std::size_t news() const { return races_.size() + not_seen_.size(); }
  [[nodiscard]] std::string members() const;

  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t repeats = 0;  // Of the kernels: those whose footprint was known.

 private:
  struct Race {
    std::string members;
    std::vector<Site> sites;
    std::uint64_t count = 0;
    Serial first = 0, second = 0;  // The latest that were counted.
  };

  [[nodiscard]] std::string describe_stream(std::uint32_t number) const;
  [[nodiscard]] std::string describe_access(const Access& access) const;
  [[nodiscard]] std::string order_around(const Work& first, const Work& second,
                                         std::vector<Site>& sites) const;

  std::map<std::uint32_t, std::pair<StreamKind, std::uintptr_t>> streams_;
  std::deque<Step> steps_;
  std::map<std::tuple<Site, Site, Site, Site>, Race> races_;
  std::map<std::tuple<std::string_view, Site, std::string_view, Site>, std::uint64_t> not_seen_;
};

}  // namespace synclab::races
