// How a lab says what it measures: experiments, each a question with a list of cases.
#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "common/trial.hpp"

namespace lab {

// One `key:value` part of a case's name.
struct Param {
  Param(const char* key, std::string value) : key(key), value(std::move(value)) {}
  template <std::integral Integer>
  Param(const char* key, Integer value) : Param(key, std::to_string(value)) {}
  Param(const char* key, Micros value) : Param(key, static_cast<long>(value.count())) {}

  std::string key;
  std::string value;
};

// A value that the printed table shows.
struct Column {
  enum class Kind : std::uint8_t { median, yes_no, tail };
  Column(const char* name, Kind kind = Kind::median) : name(name), kind(kind) {}

  std::string name;
  Kind kind;
};
inline Column yes_no(const char* name) { return {name, Column::Kind::yes_no}; }
inline Column tail(const char* name) { return {name, Column::Kind::tail}; }

using Body = std::function<void(Trial&)>;

struct Case {
  std::string name;  // experiment/key:value/key:value
  std::vector<Param> params;
  long iterations = 1;
  Body body;

  std::vector<Outcome> outcomes;  // One for each repetition that has run.
  std::string stopped;            // Why the case failed or was skipped, if it was.
  bool failed = false;
};

struct Experiment {
  std::string name;
  std::string question;
  std::vector<Column> columns;
  std::vector<std::string> unprinted;
  bool is_grid = false;
  int repetitions = 0;  // 0 means the lab's.
  std::deque<Case> cases;

  // Prints a table for each column, with the last parameter across the top.
  Experiment& as_grid();
  // Names the counters that its cases record beside the columns, so that --list has them all.
  Experiment& also_records(std::vector<std::string> counters);
  // One repetition: for proofs of order and for timelines, which have no spread to estimate.
  Experiment& once();

  // `body` loops with for (auto _ : trial).
  void add(std::vector<Param> params, long iterations, Body body);
  // `body` does its measurement once, and has no loop.
  void add(std::vector<Param> params, Body body);
};

enum class Effort : std::uint8_t { quick, normal, thorough };

class Lab {
 public:
  explicit Lab(Effort effort, bool listing = false) : effort_(effort), listing_(listing) {}

  Experiment& experiment(std::string name, std::string question, std::vector<Column> columns);

  // Scales a count: a quarter under --quick, and double under --thorough.
  [[nodiscard]] long count(long normal) const;
  [[nodiscard]] int repetitions() const;
  [[nodiscard]] Effort effort() const { return effort_; }
  [[nodiscard]] bool quick() const { return effort_ == Effort::quick; }
  // The cases are only to be listed. There may be no GPU, so make no CUDA call while adding them.
  [[nodiscard]] bool listing() const { return listing_; }
  std::deque<Experiment>& experiments() { return experiments_; }

  // Is told each trial's number of iterations, and throws Skip if the machine cannot afford them.
  std::function<void(std::size_t)> admit = [](std::size_t) {};

 private:
  Effort effort_;
  bool listing_;
  std::deque<Experiment> experiments_;
};

}  // namespace lab
