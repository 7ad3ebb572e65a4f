#include "checks.hpp"
#include "task.hpp"

namespace {

// A gate holds up each kernel, in the order of launch.
using Gates = std::array<harness::Gate, kChunks>;
const Gates* g_gates = nullptr;
std::atomic<int> g_launches = 0;
Word g_key = 0;

}  // namespace

void launch_transform(cudaStream_t stream, Word* device_chunk) {
  if (const int launch = g_launches++; launch < kChunks) {
    g_gates->at(launch).queue(stream);
  }
  harness::mix_kernel(stream, device_chunk, kChunkWords, g_key);
}

namespace harness {

const Exercise kExercise{"10_shared_buffer", "06_hidden_syncs"};

namespace {

bool running(const Gate& gate) { return gate.started() && !gate.ended(); }

int kernels_running() {
  int count = 0;
  for (const Gate& gate : *g_gates) {
    count += running(gate) ? 1 : 0;
  }
  return count;
}

// The kernel that was launched last always ends first, so the first chunk is overtaken by as many
// as can overtake it.
void end_newest_first(Call& call) {
  for (int ended = 0; ended < kChunks - 1; ++ended) {
    int newest = kChunks - 1;
    while (newest > 0 && !running(g_gates->at(newest))) {
      --newest;
    }
    const Gate& gate = g_gates->at(newest);
    gate.open();
    call.reaches([&] { return gate.ended(); }, 20);
    if (!call.stays(2)) {
      returned_early();
    }
  }
}

}  // namespace

void run_checks() {
  constexpr std::size_t kWords = kChunks * kChunkWords;
  Word* input = pinned_words(kWords);
  Word* output = pinned_words(kWords);
  device_words(1);  // While the driver keeps a block for this, the answer's allocations are quick.
  const Action answer = [&] {
    g_launches = 0;
    transform_all(streams().data(), input, output);
    if (g_launches != kChunks) {
      fail("launches", "Your function launched %d kernels for %d chunks.", g_launches.load(),
           kChunks);
    }
    caller_reads(output, kWords * sizeof(Word));
  };
  const int patience = rehearse([&] {
    const Gates gates;
    g_gates = &gates;
    Call(answer).finish();
  });

  int at_once = 0;
  const bool in_turn = late_twice(patience, [&](int looks) {
    const Word first = random_word();
    g_key = random_word();
    for (std::size_t i = 0; i < kWords; ++i) {
      input[i] = first + i;
    }
    const Gates gates;
    g_gates = &gates;
    Call call(answer);
    call.reaches([&] { return kernels_running() >= kStreams; }, looks);
    at_once = kernels_running();
    if (at_once < kStreams && !call.returned()) {
      return true;
    }
    if (!call.stays(patience)) {
      returned_early();
    }
    end_newest_first(call);
    call.finish();
    for (std::size_t i = 0; i < kWords; ++i) {
      for (std::size_t other = i % kChunkWords; other < kWords; other += kChunkWords) {
        if (other != i && output[i] == mixed(first + other, g_key)) {
          fail("values", "Chunk %zu of the output holds the result of chunk %zu.", i / kChunkWords,
               other / kChunkWords);
        }
      }
    }
    expect_words(output, kWords, [&](std::size_t i) { return mixed(first + i, g_key); });
    return false;
  });
  if (in_turn) {
    need_independent_streams();
    fail("overlap", "With every kernel held up, only %d of the %d streams had one running.",
         at_once, kStreams);
  }
}

}  // namespace harness
