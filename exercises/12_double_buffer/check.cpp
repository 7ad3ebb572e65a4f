#include <algorithm>
#include <vector>

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"12_double_buffer", "07_cpu_gpu_overlap"};

namespace {

struct Scenario;
Scenario* g_scenario = nullptr;

Slot new_slot(cudaStream_t stream) {
  return {stream, pinned_words(kChunkWords), device_words(kChunkWords), device_words(kChunkWords)};
}

const std::array<Slot, kSlots>& slots() {
  static const std::array kBoth{new_slot(streams()[0]), new_slot(streams()[1])};
  return kBoth;
}

// One call of the answer.
struct Scenario {
  int chunks;
  Word key = random_word();
  std::vector<Gate> decodes;  // A gate holds up each, in the order of launch.
  std::atomic<int> launches = 0;
  std::vector<std::atomic<int>> writes;

  explicit Scenario(int count) : chunks(count), decodes(count), writes(count) { g_scenario = this; }

  [[nodiscard]] Word word_in_file(int chunk, Word i) const { return (key + chunk + i) * (i + 1); }
  [[nodiscard]] Word decoded(int chunk, Word i) const { return mixed(word_in_file(chunk, i), key); }

  void convert() {
    convert_file(slots().data(), chunks);
    for (int chunk = 0; chunk < chunks; ++chunk) {
      if (writes[chunk] != 1) {
        fail("values", "With `chunks` at %d, chunk %d had been written %d times on return.", chunks,
             chunk, writes[chunk].load());
      }
    }
  }

  void expect_chunk(int chunk) const {
    if (chunk < 0 || chunk >= chunks) {
      fail("values", "Your function asked for chunk %d, in a file of %d.", chunk, chunks);
    }
  }
};

void expect_in_slot(const Word* buffer, Word* Slot::* which, const char* call) {
  if (buffer != slots()[0].*which && buffer != slots()[1].*which) {
    fail("slots", "%s was given another buffer than the one that task.hpp names.", call);
  }
}

int rehearse_answer(int chunks) {
  return rehearse([&] {
    Scenario scenario(chunks);
    Call([&] { scenario.convert(); }).finish();
  });
}

bool running(const Gate& gate) { return gate.started() && !gate.ended(); }

// Lets the decodes end one by one, the oldest first. Before each of the first `turns`, two must
// run.
void expect_two_at_once(const char* check, int chunks, int turns) {
  int ended = 0;
  const bool in_turn = late_twice(rehearse_answer(chunks), [&](int looks) {
    Scenario scenario(chunks);
    std::vector<Gate> held = scenario.decodes;
    const auto two_run = [&] { return std::count_if(held.begin(), held.end(), running) >= 2; };
    Call call([&] { scenario.convert(); });
    for (ended = 0; ended < turns; ++ended) {
      if (!call.reaches(two_run, looks)) {
        return true;
      }
      const auto oldest = std::find_if(held.begin(), held.end(), running);
      oldest->open();
      held.erase(oldest);
    }
    return false;
  });
  if (in_turn) {
    need_independent_streams();
    fail(check,
         "With %d of %d chunks decoded and one decode still running, the next chunk did not get "
         "as far as its own decode.",
         ended, chunks);
  }
}

}  // namespace

void read_chunk(int chunk, Word* host) {
  g_scenario->expect_chunk(chunk);
  expect_in_slot(host, &Slot::host, "read_chunk");
  for (int i = 0; i < kChunkWords; ++i) {
    host[i] = g_scenario->word_in_file(chunk, i);
  }
}

void write_chunk(int chunk, const Word* host) {
  g_scenario->expect_chunk(chunk);
  const std::vector<Word> written(host, host + kChunkWords);
  expect_words(written.data(), kChunkWords, [&](std::size_t i) {
    return g_scenario->decoded(chunk, i) - (i > 0 ? g_scenario->decoded(chunk, i - 1) : 0);
  });
  ++g_scenario->writes[chunk];
}

void launch_decode(cudaStream_t stream, Word* input) {
  expect_in_slot(input, &Slot::input, "launch_decode");
  if (const int launch = g_scenario->launches++; launch < g_scenario->chunks) {
    g_scenario->decodes[launch].queue(stream);
  }
  mix_kernel(stream, input, kChunkWords, g_scenario->key);
}

// The first decode is slow, so that an answer which does not wait runs ahead of it.
CHECK(values) {
  for (const int chunks : {0, 1, 2, random_between(2, 4) * 2 + 1}) {
    Scenario scenario(chunks);
    Call([&] { scenario.convert(); }).stays(10);
  }
}

CHECK(overlap) { expect_two_at_once("overlap", 4, 1); }

CHECK(steady) { expect_two_at_once("steady", 8, 7); }
