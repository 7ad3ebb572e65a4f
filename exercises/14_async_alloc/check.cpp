#include <algorithm>
#include <string_view>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"14_async_alloc", "06_hidden_syncs"};

namespace {

struct Scenario;
Scenario* g_scenario = nullptr;

// One call of the answer.
struct Scenario {
  int count = random_odd_size();
  Word first = random_word();
  Word earlier_total = random_between(1, 1000);
  cudaStream_t producer = streams()[kReaders];
  std::array<Reader, kReaders> readers{};
  Word* totals = pinned_words(kReaders);
  Gate sampler;
  const Word* samples = nullptr;

  // The limits are samples, to tell "below" from "at most".
  Scenario() {
    g_scenario = this;
    for (int i = 0; i < kReaders; ++i) {
      const Word limit = std::max({sample(i), sample(i + 100), sample(i + 200), sample(i + 300)});
      readers.at(i) = {streams().at(i), limit, device_words(1)};
    }
  }

  [[nodiscard]] Word sample(int i) const { return mixed(mixed(first + i, 0), 0); }

  void queue() const {
    for (const Reader& reader : readers) {
      fill_kernel(reader.stream, reader.total, 1, earlier_total);
    }
    queue_counts(producer, readers.data(), count);
  }

  void expect_totals() const {
    for (int i = 0; i < kReaders; ++i) {
      const Reader& reader = readers.at(i);
      CUDA_CHECK(cudaMemcpyAsync(totals + i, reader.total, sizeof(Word), cudaMemcpyDeviceToHost,
                                 reader.stream));
      CUDA_CHECK(cudaStreamSynchronize(reader.stream));
      Word right = earlier_total;
      for (int at = 0; at < count; ++at) {
        right += sample(at) < reader.limit ? 1 : 0;
      }
      if (totals[i] != right) {
        fail("values", "Reader %d's total went from %u to %u, and should have gone to %u.", i,
             earlier_total, totals[i], right);
      }
    }
  }

  void queue_and_read() const {
    queue();
    expect_totals();
  }
};

int rehearse_answer() {
  // While this is in use the pool keeps its memory, so the answer's allocation needs no more.
  void* kept = nullptr;
  CUDA_CHECK(cudaMallocAsync(&kept, sizeof(Word), streams()[kReaders]));
  return rehearse([] {
    Scenario scenario;
    Call([&] { scenario.queue_and_read(); }).finish();
  });
}

// Holds up all four streams. Returns where the samples were.
const Word* expect_return(const char* check) {
  const Word* samples = nullptr;
  const bool waited = late_twice(rehearse_answer(), [&](int looks) {
    Scenario scenario;
    for (const Reader& reader : scenario.readers) {
      const Gate earlier_work(reader.stream);
    }
    const bool late = Call([&] { scenario.queue(); }).stays(looks);
    scenario.expect_totals();
    samples = scenario.samples;
    return late;
  });
  if (waited) {
    fail(check, "Your function did not return while the streams were busy.");
  }
  return samples;
}

// Whether the others' streams stop short of their ends while this reader's is busy.
bool holds_up_others(int slow, int looks) {
  Scenario scenario;
  const std::array<Gate, kReaders> ends;
  open_every_gate();
  const Gate earlier_work(scenario.readers.at(slow).stream);
  Call call([&] {
    scenario.queue();
    for (int i = 0; i < kReaders; ++i) {
      ends.at(i).queue(scenario.readers.at(i).stream);
    }
    scenario.expect_totals();
  });
  const auto ended = [](const Gate& end) { return end.ended(); };
  return !call.reaches(
      [&] { return std::count_if(ends.begin(), ends.end(), ended) >= kReaders - 1; }, looks);
}

}  // namespace

void launch_sampler(cudaStream_t stream, Word* samples, int count) {
  if (stream != g_scenario->producer || g_scenario->samples != nullptr) {
    fail("launches", "The sampler must be launched once, in `producer`.");
  }
  g_scenario->samples = samples;
  g_scenario->sampler.queue(stream);
  fill_kernel(stream, samples, count, g_scenario->first);
  mix_kernel(stream, samples, count, 0);
  mix_kernel(stream, samples, count, 0);
}

// The sampler is slow, so that a reader which does not wait runs ahead of it.
CHECK(values) {
  const int patience = rehearse_answer();
  Scenario scenario;
  Call([&] { scenario.queue_and_read(); }).stays(patience);
}

CHECK(returns) { expect_return("returns"); }

CHECK(independent) {
  const int patience = rehearse_answer();
  for (int slow = 0; slow < kReaders; ++slow) {
    if (late_twice(patience, [&](int looks) { return holds_up_others(slow, looks); })) {
      need_independent_streams();
      fail("independent", "While reader %d's stream was busy, another reader's could not go on.",
           slow);
    }
  }
}

CHECK(frees) {
  const Word* samples = expect_return("frees");
  // A driver's pool may keep freed memory mapped. The GPU-less runtime keeps none, and `synclab
  // check` asks it too.
  if (runtime_name() == std::string_view("gpu")) {
    return;
  }
  cudaPointerAttributes memory{};
  CUDA_CHECK(cudaPointerGetAttributes(&memory, samples));
  if (memory.type != cudaMemoryTypeUnregistered) {
    fail("frees", "When every stream was done, the samples' memory was still allocated.");
  }
}
