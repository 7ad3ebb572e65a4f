// A lab that needs no GPU and measures nothing, so that tests can drive the harness and the runner.
// TOY_FAULT picks what goes wrong.
#include <cstdlib>
#include <limits>
#include <thread>

#include "common/lab.hpp"
#include "common/watchdog.hpp"

namespace lab {
namespace {

void count_up(Trial& trial, int from) {
  int next = from;
  for (auto _ : trial) {
    trial.sample("value_us", Micros(next++));
  }
  trial.set("odd", from % 2);
}

void go_wrong(Trial& trial) {
  const char* chosen = std::getenv("TOY_FAULT");
  const std::string fault = chosen != nullptr ? chosen : "";
  static int calls = 0;
  ++calls;
  require(fault != "first" || calls != 1, "the \"first\" repetition failed");
  require(fault != "second" || calls != 2, "the second repetition failed");
  require(fault != "third" || calls != 3, "the third repetition failed");
  if (fault == "skip" || (fault == "late_skip" && calls == 4)) {
    throw Skip("this machine is too small");
  }
  if (fault == "memory") {
    throw OutOfMemory("out of memory");
  }
  if (fault == "hang") {
    const Watchdog watchdog("the toy", 1s);
    std::this_thread::sleep_for(30s);
  }
  trial.set("value_us", fault == "nan" ? std::numeric_limits<double>::quiet_NaN() : 1.0 / 3);
  trial.keep_timeline({{"CPU", "call", "launch", 0us, 2us, 0},
                       {"stream", "kernel", "kernel", 3us, 8.25us, 0},
                       {"CPU", "compute", "CPU function", 2us, 9us, Span::kNoJob}});
}

void define(Lab& lab) {
  auto& counts =
      lab.experiment("count", "Does it count?", {"value_us", tail("value_us"), yes_no("odd")});
  for (const int from : {1, 10}) {
    counts.add({{"from", from}}, lab.count(8), [=](Trial& trial) { count_up(trial, from); });
  }
  lab.experiment("fault", "Does it go wrong?", {"value_us"}).add({}, go_wrong);
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "00_toy", "Does the harness work?", lab::define,
                      [](lab::Lab&) { return lab::Machine{{"gpu_name", "No GPU (a test)"}}; });
}
