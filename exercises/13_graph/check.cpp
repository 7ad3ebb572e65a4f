#include <string_view>
#include <utility>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"13_graph", "05_launch_overhead"};

namespace {

struct Scenario;
Scenario* g_scenario = nullptr;

// One call of the answer.
struct Scenario {
  int days;
  int cells = random_odd_size();
  Climate climate{pinned_words(cells), pinned_words(cells), cells};
  Word first = random_word();
  Word sun = random_word();
  Gate wind;
  Gate currents;
  std::atomic<int> launches = 0;
  std::atomic<int> captured = 0;

  explicit Scenario(int count) : days(count) { g_scenario = this; }

  void count_launch(cudaStream_t stream) {
    cudaStreamCaptureStatus status{};
    CUDA_CHECK(cudaStreamIsCapturing(stream, &status));
    ++launches;
    captured += status == cudaStreamCaptureStatusActive ? 1 : 0;
  }

  // Air and sea.
  [[nodiscard]] std::pair<Word, Word> at_the_end(std::size_t cell) const {
    Word air = first + cell;
    Word sea = ~first + cell;
    for (int day = 0; day < days; ++day) {
      air = mixed(mixed(air, sun), 1);
      sea = mixed(mixed(sea, sun), 2);
      const Word to_air = sea / 4 - air / 4;
      air += to_air;
      sea -= to_air;
    }
    return {air, sea};
  }

  void run() const {
    fill_kernel(streams()[0], climate.air, cells, first);
    fill_kernel(streams()[0], climate.sea, cells, ~first);
    simulate(streams()[0], streams()[1], climate, days);
    caller_reads(climate.air, cells * sizeof(Word));
    caller_reads(climate.sea, cells * sizeof(Word));
    expect_words(climate.air, cells, [&](std::size_t i) { return at_the_end(i).first; });
    expect_words(climate.sea, cells, [&](std::size_t i) { return at_the_end(i).second; });
  }
};

int rehearse_answer(int days) {
  return rehearse([&] {
    Scenario scenario(days);
    Call([&] { scenario.run(); }).finish();
  });
}

}  // namespace

void launch_sun(cudaStream_t stream, const Climate& climate) {
  g_scenario->count_launch(stream);
  mix_kernel(stream, climate.air, climate.cells, g_scenario->sun);
  mix_kernel(stream, climate.sea, climate.cells, g_scenario->sun);
}

void launch_wind(cudaStream_t stream, const Climate& climate) {
  g_scenario->count_launch(stream);
  g_scenario->wind.queue(stream);
  mix_kernel(stream, climate.air, climate.cells, 1);
}

void launch_currents(cudaStream_t stream, const Climate& climate) {
  g_scenario->count_launch(stream);
  g_scenario->currents.queue(stream);
  mix_kernel(stream, climate.sea, climate.cells, 2);
}

// Each branch in turn is the slow one.
CHECK(values) {
  const int patience = rehearse_answer(1);
  for (const bool wind_is_slow : {true, false}) {
    Scenario scenario(random_between(1, 3) * 2 + 1);
    (wind_is_slow ? scenario.currents : scenario.wind).open();
    Call([&] { scenario.run(); }).stays(patience);
  }
}

CHECK(graph) {
  Scenario scenario(random_between(2, 5) * 2 + 1);
  open_every_gate();
  Call([&] { scenario.run(); }).finish();
  if (scenario.launches != 3 || scenario.captured != 3) {
    fail("graph",
         "For %d days, your function called the given functions %d times, %d of them in a capture. "
         "Capture one day, and launch its graph for each.",
         scenario.days, scenario.launches.load(), scenario.captured.load());
  }
}

CHECK(branches) {
  const int patience = rehearse_answer(2);
  // A driver may run a graph's branches in turn. The GPU-less runtime runs all that may run, and
  // `synclab check` asks it too.
  if (runtime_name() == std::string_view("gpu")) {
    return;
  }
  const bool in_turn = late_twice(patience, [](int looks) {
    Scenario scenario(2);
    Call call([&] { scenario.run(); });
    return !call.reaches([&] { return scenario.wind.started() && scenario.currents.started(); },
                         looks);
  });
  if (in_turn) {
    fail("branches", "Of the wind and the currents, one did not start while the other ran.");
  }
}
