#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"19_event_order", "11_stream_order"};

namespace {

constexpr int kWords = 256;
constexpr int kMany = 5;

struct Scenario;
Scenario* g_scenario = nullptr;

// One call of the answer. Each fill and each read begins with a gate.
struct Scenario {
  int batches;
  Word first = random_word();
  Pipeline pipeline{streams()[0], streams()[1], {device_words(kWords), device_words(kWords)}};
  Word* results = pinned_words(std::size_t{kMany} * kWords);
  std::array<Gate, kMany> fills;
  std::array<Gate, kMany> reads;
  std::atomic<int> filled = 0;
  std::atomic<int> read = 0;

  explicit Scenario(int count) : batches(count) { g_scenario = this; }

  void queue() const { queue_batches(pipeline, batches); }

  void open_all_but(const Gate& held) const {
    for (const auto* gates : {&fills, &reads}) {
      for (const Gate& gate : *gates) {
        if (&gate != &held) {
          gate.open();
        }
      }
    }
  }

  void expect_next(std::atomic<int>& launched, int batch) const {
    if (batch != launched++ || batch >= batches) {
      fail("launches", "Fill and read each batch once, in order. Batch %d was out of turn.", batch);
    }
  }

  void expect_results() const {
    if (filled != batches || read != batches) {
      fail("launches", "Of %d batches, %d were filled and %d read.", batches, filled.load(),
           read.load());
    }
    expect_words(results, static_cast<std::size_t>(batches) * kWords,
                 [&](std::size_t i) { return static_cast<Word>(first + i); });
  }
};

// Holds up both streams. Returns the patience.
int expect_return(int batches) {
  const int patience = rehearse([&] {
    Scenario scenario(batches);
    Call([&] { scenario.queue(); }).finish();
    scenario.expect_results();
  });
  const bool waited = late_twice(patience, [&](int looks) {
    Scenario scenario(batches);
    const bool late = Call([&] { scenario.queue(); }).stays(looks);
    scenario.expect_results();
    return late;
  });
  if (waited) {
    fail("returns", "Your function did not return while the streams were busy.");
  }
  return patience;
}

// Whether, of the read of `batch` and the next fill, one cannot start while the other is held.
bool take_turns(int batch, bool hold_read, int looks) {
  Scenario scenario(kMany);
  const Gate& read = scenario.reads.at(batch);
  const Gate& fill = scenario.fills.at(batch + 1);
  scenario.open_all_but(hold_read ? read : fill);
  Call call([&] {
    scenario.queue();
    CUDA_CHECK(cudaStreamSynchronize(scenario.pipeline.consumer));
  });
  const bool both = call.reaches([&] { return read.started() && fill.started(); }, looks);
  call.finish();
  scenario.expect_results();
  return !both;
}

}  // namespace

void launch_fill(const Pipeline& pipeline, int batch) {
  g_scenario->expect_next(g_scenario->filled, batch);
  g_scenario->fills.at(batch).queue(pipeline.producer);
  fill_kernel(pipeline.producer, pipeline.buffers[batch % kBuffers], kWords,
              g_scenario->first + batch * kWords);
}

void launch_read(const Pipeline& pipeline, int batch) {
  g_scenario->expect_next(g_scenario->read, batch);
  g_scenario->reads.at(batch).queue(pipeline.consumer);
  CUDA_CHECK(cudaMemcpyAsync(g_scenario->results + std::ptrdiff_t{batch} * kWords,
                             pipeline.buffers[batch % kBuffers], kWords * sizeof(Word),
                             cudaMemcpyDeviceToHost, pipeline.consumer));
}

CHECK(first_batches) { expect_return(kBuffers); }

CHECK(refill) { expect_return(kMany); }

CHECK(overlap) {
  const int patience = expect_return(kMany);
  for (const int batch : {0, 3}) {
    for (const bool hold_read : {true, false}) {
      if (late_twice(patience, [&](int looks) { return take_turns(batch, hold_read, looks); })) {
        need_independent_streams();
        fail("overlap",
             "Batch %d was not read while batch %d was filled, though their buffers differ.", batch,
             batch + 1);
      }
    }
  }
}
