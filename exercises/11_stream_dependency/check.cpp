#include <algorithm>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"11_stream_dependency", "06_hidden_syncs"};

namespace {

struct Scenario;
Scenario* g_scenario = nullptr;

// A gate holds up each of a camera's two kernels.
struct Side {
  Camera camera;
  Word first = random_word();
  Gate exposure{};
  Gate calibration{};
  int exposures = 0;
  int calibrations = 0;
};

// One call of the answer.
struct Scenario {
  int pixels = random_odd_size();
  Side left{{streams()[0], device_words(pixels)}};
  Side right{{streams()[1], device_words(pixels)}};
  cudaStream_t stream = streams()[2];
  Word* difference = pinned_words(pixels);
  std::atomic<bool> queued = false;

  Scenario() { g_scenario = this; }

  Side& side_of(const Camera& camera) { return camera.frame == left.camera.frame ? left : right; }

  void queue() {
    queue_difference(left.camera, right.camera, stream, difference, pixels);
    queued = true;
  }

  void queue_and_read() {
    queue();
    CUDA_CHECK(cudaStreamSynchronize(stream));
    caller_reads(difference, pixels * sizeof(Word));
  }

  void open_exposures() const {
    left.exposure.open();
    right.exposure.open();
  }

  void expect_results() const {
    for (const Side* side : {&left, &right}) {
      if (side->exposures != 1 || side->calibrations != 1) {
        fail("launches", "A camera got %d exposures and %d calibrations. It needs one of each.",
             side->exposures, side->calibrations);
      }
    }
    // The left frame is mixed twice, so each has the larger pixel somewhere.
    expect_words(difference, pixels, [&](std::size_t i) {
      const Word one = mixed(mixed(left.first + i, 0), 0);
      const Word other = mixed(right.first + i, 0);
      return std::max(one, other) - std::min(one, other);
    });
  }
};

int rehearse_answer() {
  return rehearse([] {
    Scenario scenario;
    Call([&] { scenario.queue_and_read(); }).finish();
    scenario.expect_results();
  });
}

bool late(const std::function<bool(Scenario&, int looks)>& scene) {
  return late_twice(rehearse_answer(), [&](int looks) {
    Scenario scenario;
    const bool was_late = scene(scenario, looks);
    scenario.expect_results();
    return was_late;
  });
}

void expect_no_wait(const char* seen, const std::function<bool(Scenario&, int looks)>& scene) {
  if (late(scene)) {
    need_independent_streams();
    fail("independent", "%s", seen);
  }
}

}  // namespace

void launch_exposure(const Camera& camera) {
  Side& side = g_scenario->side_of(camera);
  ++side.exposures;
  side.exposure.queue(camera.stream);
  fill_kernel(camera.stream, camera.frame, g_scenario->pixels, side.first);
  mix_kernel(camera.stream, camera.frame, g_scenario->pixels, 0);
  if (&side == &g_scenario->left) {
    mix_kernel(camera.stream, camera.frame, g_scenario->pixels, 0);
  }
}

void launch_calibration(const Camera& camera) {
  Side& side = g_scenario->side_of(camera);
  if (side.exposures == 0) {
    fail("launches", "A camera's calibration was launched before its exposure.");
  }
  ++side.calibrations;
  side.calibration.queue(camera.stream);
}

// Each camera in turn is the slow one.
CHECK(values) {
  const int patience = rehearse_answer();
  for (const bool left_is_slow : {true, false}) {
    Scenario scenario;
    (left_is_slow ? scenario.right : scenario.left).exposure.open();
    Call call([&] { scenario.queue_and_read(); });
    if (!call.stays(patience)) {
      fail("values", "`stream` was done while a camera's exposure still ran.");
    }
    call.finish();
    scenario.expect_results();
  }
}

CHECK(returns) {
  if (late([](Scenario& scenario, int looks) {
        return Call([&] { scenario.queue(); }).stays(looks);
      })) {
    fail("returns", "Your function did not return while the cameras' kernels ran.");
  }
}

CHECK(independent) {
  expect_no_wait("One camera's exposure did not start while the other's ran.",
                 [](Scenario& scenario, int looks) {
                   return !Call([&] { scenario.queue_and_read(); })
                               .reaches(
                                   [&] {
                                     return scenario.left.exposure.started() &&
                                            scenario.right.exposure.started();
                                   },
                                   looks);
                 });
  expect_no_wait("The difference waited for a calibration, which it does not need.",
                 [](Scenario& scenario, int looks) {
                   scenario.open_exposures();
                   return Call([&] { scenario.queue_and_read(); }).stays(looks);
                 });
  expect_no_wait("A calibration waited for `stream`, which it does not need.",
                 [](Scenario& scenario, int looks) {
                   scenario.open_exposures();
                   const Gate earlier_work(scenario.stream);
                   return !Call([&] { scenario.queue_and_read(); })
                               .reaches(
                                   [&] {
                                     return scenario.left.calibration.started() &&
                                            scenario.right.calibration.started();
                                   },
                                   looks);
                 });
}

// The cameras are free to run ahead, while earlier work holds up the difference.
CHECK(reuse) {
  const bool waited = late([](Scenario& scenario, int looks) {
    open_every_gate();
    const Gate earlier_work(scenario.stream);
    Call call([&] {
      scenario.queue();
      for (const Camera& camera : {scenario.left.camera, scenario.right.camera}) {
        fill_kernel(camera.stream, camera.frame, scenario.pixels, 0);
      }
      CUDA_CHECK(cudaStreamSynchronize(scenario.stream));
    });
    const bool returned = call.reaches([&] { return scenario.queued.load(); }, looks);
    call.stays(10);
    return !returned;
  });
  if (waited) {
    fail("reuse", "Your function kept the frames safe by waiting for `stream` on the host.");
  }
}
