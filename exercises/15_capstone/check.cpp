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

struct Trial;
Trial* g_trial = nullptr;

Stacker* opened(const Rig& rig) {
  Stacker* stacker = nullptr;
  Call([&] { stacker = open_stacker(rig); }).finish();
  return stacker;
}

struct Trial {
  Rig rig{streams()[0], streams()[1], device_words(kPixels), device_words(kPixels)};
  Word* host = pinned_words(kPixels);
  Word first = random_word();
  Stacker* stacker = opened(rig);
  Gate work;
  Gate link;
  std::atomic<bool> went_on = false;
  std::array<int, 2> log{};
  std::size_t entries = 0;

  Trial() { g_trial = this; }
  ~Trial() {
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
using Scene = std::function<void(Trial&)>;

int rehearse_scene(const Scene& scene) {
  return rehearse([&] {
    Trial trial;
    Call([&] { scene(trial); }).finish();
  });
}

// `link` stays busy throughout. So does `work`, unless the function may wait for it.
void expect_return(const char* function, bool may_wait_for_work, const Scene& scene) {
  std::string where;
  const bool waited = late_twice(rehearse_scene(scene), [&](int looks) {
    Trial trial;
    Call call([&] { scene(trial); });
    call.stays(10);  // What does not wait for `work` runs ahead of it.
    if (may_wait_for_work) {
      trial.work.open();
    }
    const bool late = !call.reaches([&] { return trial.went_on.load(); }, looks);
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

void replace_dark(Trial& trial, Word* pixels) {
  std::iota(pixels, pixels + kPixels, trial.first);
  trial.hold();
  set_dark(trial.stacker, pixels);
  trial.went_on = true;
  std::fill_n(pixels, kPixels, 0);
  mix_kernel(trial.rig.work, trial.rig.dark, kPixels, 1);
  trial.expect_on_device(trial.rig.dark, [&](std::size_t i) { return mixed(trial.first + i, 1); });
}

}  // namespace

void write_log(int entry) {
  if (!g_trial->work.ended()) {
    fail("log", "An entry was written before the work ahead of it had ended.");
  }
  g_trial->log.at(g_trial->entries++ % g_trial->log.size()) = entry;
}

// What a pageable copy waits for is up to the driver, so that one meets no closed gate.
CHECK(dark) {
  std::vector<Word> pageable(kPixels);
  rehearse_scene([&](Trial& trial) { replace_dark(trial, pageable.data()); });
  expect_no_wait_for_link("set_dark", [](Trial& trial) { replace_dark(trial, trial.host); });
}

CHECK(frames) {
  expect_no_wait("add_frame", [](Trial& trial) {
    const auto add = [&](Word first) {
      std::iota(trial.host, trial.host + kPixels, first);
      add_frame(trial.stacker, trial.host);
    };
    add(0);
    CUDA_CHECK(cudaStreamSynchronize(trial.rig.work));
    trial.hold();
    add(1);
    trial.went_on = true;
    add(20);
    add(300);
    trial.expect_on_device(trial.rig.stack, [&](std::size_t i) {
      return trial.stack(i) + 321 + 3 * (i - trial.dark(i));
    });
  });
}

// Two previews are queued, and the stack changes after each.
CHECK(preview) {
  expect_no_wait("queue_preview", [](Trial& trial) {
    trial.hold();
    for (Word* preview : {trial.host, trial.host + kPreviewPixels}) {
      queue_preview(trial.stacker, preview);
      mix_kernel(trial.rig.work, trial.rig.stack, kPixels, 1);
    }
    trial.went_on = true;
    CUDA_CHECK(cudaStreamSynchronize(trial.rig.link));
    caller_reads(trial.host, kBytes);
    expect_words(trial.host, 2 * kPreviewPixels, [&](std::size_t i) {
      Word sum = 0;
      for (std::size_t j = 0; j < kBin; ++j) {
        const Word pixel = trial.stack(i % kPreviewPixels * kBin + j);
        sum += i < kPreviewPixels ? pixel : mixed(pixel, 1);
      }
      return sum;
    });
  });
}

CHECK(brightest) {
  expect_no_wait_for_link("brightest", [](Trial& trial) {
    trial.hold();
    const Word peak = brightest(trial.stacker);
    trial.went_on = true;
    Word right = 0;
    for (std::size_t i = 0; i < kPixels; ++i) {
      right = std::max(right, trial.stack(i));
    }
    if (peak != right) {
      fail("values", "brightest returned %u, and the largest pixel is %u.", peak, right);
    }
  });
}

CHECK(sleeps) {
  const Scene wait = [](Trial& trial) {
    trial.hold();
    fill_kernel(trial.rig.work, trial.host, kPixels, trial.first);
    wait_for_work(trial.stacker);
    trial.went_on = true;
    caller_reads(trial.host, kBytes);
  };
  need_visible_sleep();
  expect_no_wait_for_link("wait_for_work", wait);

  const int patience = rehearse_scene(wait);
  Trial trial;
  Call call([&] { wait(trial); });
  call.reaches([&] { return trial.work.started(); });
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
  expect_no_wait("queue_log", [&](Trial& trial) {
    trial.hold();
    for (const int entry : entries) {
      queue_log(trial.stacker, entry);
    }
    trial.went_on = true;
    CUDA_CHECK(cudaStreamSynchronize(trial.rig.work));
    if (trial.entries != entries.size() || trial.log != entries) {
      fail("log", "The log should hold %d and %d. It has %zu entries: %d and %d.", entries[0],
           entries[1], trial.entries, trial.log[0], trial.log[1]);
    }
  });
}
