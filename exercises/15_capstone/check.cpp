// Each check opens a stacker of its own and calls one function, so a fault costs only its check.
#include <algorithm>
#include <numeric>
#include <vector>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"15_capstone", "06_hidden_syncs"};

namespace {

constexpr std::size_t kBytes = kPixels * sizeof(Word);

struct Scenario;
Scenario* g_scenario = nullptr;

Stacker* opened(const Rig& rig) {
  Stacker* stacker = nullptr;
  Call([&] { stacker = open_stacker(rig); }).finish();
  return stacker;
}

struct Scenario {
  Rig rig{streams()[0], streams()[1], device_words(kPixels), device_words(kPixels)};
  Word* host = pinned_words(kPixels);
  Word first = random_word();
  Stacker* stacker = opened(rig);
  Gate work;
  Gate link;
  std::atomic<bool> went_on = false;
  std::array<int, 2> log{};
  std::size_t entries = 0;

  Scenario() { g_scenario = this; }
  ~Scenario() {
    Call([&] { close_stacker(stacker); }).finish();
  }

  // Makes both streams busy. Only then does `work` give `dark` and `stack` the values below.
  void hold() const {
    link.queue(rig.link);
    work.queue(rig.work);
    fill_kernel(rig.work, rig.dark, kPixels, ~first);
    fill_kernel(rig.work, rig.stack, kPixels, first);
    mix_kernel(rig.work, rig.stack, kPixels, 0);
    mix_kernel(rig.work, rig.stack, kPixels, 0);
  }
  [[nodiscard]] Word dark(std::size_t i) const { return ~first + i; }
  [[nodiscard]] Word stack(std::size_t i) const { return mixed(mixed(first + i, 0), 0); }

  void expect_on_device(const Word* device, const std::function<Word(std::size_t)>& right) const {
    CUDA_CHECK(cudaMemcpyAsync(host, device, kBytes, cudaMemcpyDeviceToHost, rig.work));
    CUDA_CHECK(cudaStreamSynchronize(rig.work));
    expect_words(host, kPixels, right);
  }
};

// It calls hold(), and sets went_on where the function under test has returned.
using Scene = std::function<void(Scenario&)>;

int rehearse_scene(const Scene& scene) {
  return rehearse([&] {
    Scenario scenario;
    Call([&] { scene(scenario); }).finish();
  });
}

// `link` stays busy throughout. So does `work`, unless the function may wait for it.
void expect_return(const char* function, bool may_wait_for_work, const Scene& scene) {
  std::string where;
  const bool waited = late_twice(rehearse_scene(scene), [&](int looks) {
    Scenario scenario;
    Call call([&] { scene(scenario); });
    call.stays(10);  // What does not wait for `work` runs ahead of it.
    if (may_wait_for_work) {
      scenario.work.open();
    }
    const bool late = !call.reaches([&] { return scenario.went_on.load(); }, looks);
    where = whereabouts();
    return late;
  });
  if (waited) {
    need_independent_streams();
    const std::string seen = std::string(function) + " did not return while " +
                             (may_wait_for_work ? "`link` was" : "both streams were") + " busy. " +
                             where;
    fail_with_lesson(kExercise.lesson, "returns", seen.c_str());
  }
}

void expect_no_wait(const char* function, const Scene& scene) {
  expect_return(function, false, scene);
}

void expect_no_wait_for_link(const char* function, const Scene& scene) {
  expect_return(function, true, scene);
}

void replace_dark(Scenario& scenario, Word* pixels) {
  std::iota(pixels, pixels + kPixels, scenario.first);
  scenario.hold();
  set_dark(scenario.stacker, pixels);
  scenario.went_on = true;
  std::fill_n(pixels, kPixels, 0);
  mix_kernel(scenario.rig.work, scenario.rig.dark, kPixels, 1);
  scenario.expect_on_device(scenario.rig.dark,
                            [&](std::size_t i) { return mixed(scenario.first + i, 1); });
}

}  // namespace

void write_log(int entry) {
  if (!g_scenario->work.ended()) {
    fail("log", "An entry was written before the work ahead of it had ended.");
  }
  g_scenario->log.at(g_scenario->entries++ % g_scenario->log.size()) = entry;
}

// What a pageable copy waits for is up to the driver, so that one meets no closed gate.
CHECK(dark) {
  std::vector<Word> pageable(kPixels);
  rehearse_scene([&](Scenario& scenario) { replace_dark(scenario, pageable.data()); });
  expect_no_wait_for_link("set_dark",
                          [](Scenario& scenario) { replace_dark(scenario, scenario.host); });
}

CHECK(frames) {
  expect_no_wait("add_frame", [](Scenario& scenario) {
    const auto add = [&](Word first) {
      std::iota(scenario.host, scenario.host + kPixels, first);
      add_frame(scenario.stacker, scenario.host);
    };
    add(0);
    CUDA_CHECK(cudaStreamSynchronize(scenario.rig.work));
    scenario.hold();
    add(1);
    scenario.went_on = true;
    add(20);
    add(300);
    scenario.expect_on_device(scenario.rig.stack, [&](std::size_t i) {
      return scenario.stack(i) + 321 + 3 * (i - scenario.dark(i));
    });
  });
}

// Two previews are queued, and the stack changes after each.
CHECK(preview) {
  expect_no_wait("queue_preview", [](Scenario& scenario) {
    scenario.hold();
    for (Word* preview : {scenario.host, scenario.host + kPreviewPixels}) {
      queue_preview(scenario.stacker, preview);
      mix_kernel(scenario.rig.work, scenario.rig.stack, kPixels, 1);
    }
    scenario.went_on = true;
    CUDA_CHECK(cudaStreamSynchronize(scenario.rig.link));
    caller_reads(scenario.host, kBytes);
    expect_words(scenario.host, 2 * kPreviewPixels, [&](std::size_t i) {
      Word sum = 0;
      for (std::size_t j = 0; j < kBin; ++j) {
        const Word pixel = scenario.stack(i % kPreviewPixels * kBin + j);
        sum += i < kPreviewPixels ? pixel : mixed(pixel, 1);
      }
      return sum;
    });
  });
}

CHECK(brightest) {
  expect_no_wait_for_link("brightest", [](Scenario& scenario) {
    scenario.hold();
    const Word peak = brightest(scenario.stacker);
    scenario.went_on = true;
    Word right = 0;
    for (std::size_t i = 0; i < kPixels; ++i) {
      right = std::max(right, scenario.stack(i));
    }
    if (peak != right) {
      fail("values", "brightest returned %u, and the largest pixel is %u.", peak, right);
    }
  });
}

CHECK(sleeps) {
  const Scene wait = [](Scenario& scenario) {
    scenario.hold();
    fill_kernel(scenario.rig.work, scenario.host, kPixels, scenario.first);
    wait_for_work(scenario.stacker);
    scenario.went_on = true;
    caller_reads(scenario.host, kBytes);
  };
  need_visible_sleep();
  expect_no_wait_for_link("wait_for_work", wait);

  const int patience = rehearse_scene(wait);
  Scenario scenario;
  Call call([&] { wait(scenario); });
  call.reaches([&] { return scenario.work.started(); });
  call.stays(patience);
  const bool slept = call.sleeps();
  if (call.returned()) {
    returned_early();
  }
  if (!slept) {
    fail_with_lesson("02_schedule_modes", "sleeps",
                     "While wait_for_work waited, a thread kept running and did not sleep.");
  }
}

CHECK(log) {
  const std::array entries{random_between(1, 999), random_between(1000, 1999)};
  expect_no_wait("queue_log", [&](Scenario& scenario) {
    scenario.hold();
    for (const int entry : entries) {
      queue_log(scenario.stacker, entry);
    }
    scenario.went_on = true;
    CUDA_CHECK(cudaStreamSynchronize(scenario.rig.work));
    if (scenario.entries != entries.size() || scenario.log != entries) {
      fail("log", "The log should hold %d and %d. It has %zu entries: %d and %d.", entries[0],
           entries[1], scenario.entries, scenario.log[0], scenario.log[1]);
    }
  });
}
