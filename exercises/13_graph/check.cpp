#include <string_view>
#include <utility>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"13_graph", "05_launch_overhead"};

namespace {

struct Trial;
Trial* g_trial = nullptr;

// One call of the answer.
struct Trial {
  int days;
  int cells = random_odd_size();
  Climate climate{pinned_words(cells), pinned_words(cells), cells};
  Word first = random_word();
  Word sun = random_word();
  Gate wind;
  Gate currents;
  std::atomic<int> launches = 0;
  std::atomic<int> captured = 0;

  explicit Trial(int count) : days(count) { g_trial = this; }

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
    Trial trial(days);
    Call([&] { trial.run(); }).finish();
  });
}

}  // namespace

void launch_sun(cudaStream_t stream, const Climate& climate) {
  g_trial->count_launch(stream);
  mix_kernel(stream, climate.air, climate.cells, g_trial->sun);
  mix_kernel(stream, climate.sea, climate.cells, g_trial->sun);
}

void launch_wind(cudaStream_t stream, const Climate& climate) {
  g_trial->count_launch(stream);
  g_trial->wind.queue(stream);
  mix_kernel(stream, climate.air, climate.cells, 1);
}

void launch_currents(cudaStream_t stream, const Climate& climate) {
  g_trial->count_launch(stream);
  g_trial->currents.queue(stream);
  mix_kernel(stream, climate.sea, climate.cells, 2);
}

// Each branch in turn is the slow one.
CHECK(values) {
  const int patience = rehearse_answer(1);
  for (const bool wind_is_slow : {true, false}) {
    Trial trial(random_between(1, 3) * 2 + 1);
    (wind_is_slow ? trial.currents : trial.wind).open();
    Call([&] { trial.run(); }).stays(patience);
  }
}

CHECK(graph) {
  Trial trial(random_between(2, 5) * 2 + 1);
  open_every_gate();
  Call([&] { trial.run(); }).finish();
  if (trial.launches != 3 || trial.captured != 3) {
    fail("graph",
         "For %d days, your function called the given functions %d times, %d of them in a capture. "
         "Capture one day, and launch its graph for each.",
         trial.days, trial.launches.load(), trial.captured.load());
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
    Trial trial(2);
    Call call([&] { trial.run(); });
    return !call.reaches([&] { return trial.wind.started() && trial.currents.started(); }, looks);
  });
  if (in_turn) {
    fail("branches", "Of the wind and the currents, one did not start while the other ran.");
  }
}
