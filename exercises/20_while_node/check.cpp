#define IN_CHECKS  // They build with any toolkit, so that the other exercises can be checked.

#include "checks.hpp"
#include "task.hpp"

using namespace harness;

const Exercise harness::kExercise{"20_while_node", "12_fewer_launches"};

namespace {

constexpr int kWords = 300;
constexpr Word kKey = 1'013'904'223;
constexpr Word kMaxRounds = 100;

struct Scenario;
Scenario* g_scenario = nullptr;

// One graph of the answer's.
struct Scenario {
  cudaStream_t stream = streams()[0];
  Solver solver{device_words(kWords), device_words(1), (1U << 29U) + random_word() % 1000};
  Word* rounds = device_words(1);
  std::atomic<int> captured = 0;
  cudaGraphExec_t solve = nullptr;

  Scenario() {
    g_scenario = this;
    cudaGraph_t graph = nullptr;
    Call([&] { graph = build_solver(stream, solver); }).finish();
    if (captured != 1) {
      fail("graph", "Your function captured %d rounds. Capture one.", captured.load());
    }
    CUDA_CHECK(cudaGraphInstantiate(&solve, graph, 0));
  }

  [[nodiscard]] Word rounds_from(Word error) const {
    Word count = 0;
    for (; error >= solver.tolerance; ++count) {
      error = mixed(error, kKey);
    }
    return count;
  }

  [[nodiscard]] Word error_that_takes(Word count) const {
    Word error = random_word();
    while (rounds_from(error) != count) {
      error = random_word();
    }
    return error;
  }

  // Launches the graph once.
  void expect_rounds(Word due) const {
    const Word first = random_word();
    fill_kernel(stream, solver.field, kWords, first);
    fill_kernel(stream, solver.error, 1, error_that_takes(due));
    fill_kernel(stream, rounds, 1, 0);
    Word done = 0;
    Call([&] {
      CUDA_CHECK(cudaGraphLaunch(solve, stream));
      CUDA_CHECK(cudaStreamSynchronize(stream));
      CUDA_CHECK(cudaMemcpy(&done, rounds, sizeof(Word), cudaMemcpyDeviceToHost));
    }).finish();
    if (done != due) {
      fail("rounds", "The error was below the tolerance after %u rounds, and your graph did %u.",
           due, done);
    }
    std::vector<Word> right(kWords);
    for (int i = 0; i < kWords; ++i) {
      right[i] = first + i;
      for (Word round = 0; round < due; ++round) {
        right[i] = mixed(right[i], kKey);
      }
    }
    expect_device_words(solver.field, right);
  }
};

}  // namespace

void launch_round(cudaStream_t stream, const Solver& solver) {
  cudaStreamCaptureStatus status{};
  CUDA_CHECK(cudaStreamIsCapturing(stream, &status));
  if (status != cudaStreamCaptureStatusActive) {
    fail("graph", "Your function launched a round outside a capture. It must run nothing.");
  }
  ++g_scenario->captured;
  count_kernel(stream, g_scenario->rounds, kMaxRounds);
  mix_kernel(stream, solver.field, kWords, kKey);
  mix_kernel(stream, solver.error, 1, kKey);
}

#if CUDART_VERSION >= 12040
cudaGraphNode_t add_node(cudaGraph_t graph, cudaGraphNode_t after,
                         cudaGraphNodeParams* parameters) {
  cudaGraphNode_t node = nullptr;
  const cudaGraphNode_t* earlier = after != nullptr ? &after : nullptr;
  const std::size_t count = after != nullptr ? 1 : 0;
#if CUDART_VERSION >= 13000
  CUDA_CHECK(cudaGraphAddNode(&node, graph, earlier, nullptr, count, parameters));
#else
  CUDA_CHECK(cudaGraphAddNode(&node, graph, earlier, count, parameters));
#endif
  return node;
}
#endif

CHECK(stops) {
  Scenario().expect_rounds(random_between(5, 20));
  Scenario().expect_rounds(1);
}

CHECK(again) {
  Scenario scenario;
  scenario.expect_rounds(random_between(2, 6));
  scenario.expect_rounds(random_between(7, 20));
}

CHECK(solved_already) { Scenario().expect_rounds(0); }
