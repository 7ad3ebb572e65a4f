// Capture records a stream's work as a graph. What breaks it, what escapes it, and what does the
// graph remember?
#include "experiments.hpp"

namespace lab {
namespace {

struct Bench {
  Mapped<Word> host{2};
  Buffer device{Memory::device, sizeof(Word)};
  Event event{cudaEventDisableTiming};
  Stream other{cudaStreamNonBlocking};
  Stream stream{cudaStreamNonBlocking};  // The one that is captured.

  void link(cudaStream_t from, cudaStream_t to) const {
    CUDA_CHECK(cudaEventRecord(event, from));
    CUDA_CHECK(cudaStreamWaitEvent(to, event));
  }
  void count_in(cudaStream_t where) const { increment_kernel(where, 0us, &host[0], &host[0], 1); }
};

struct Step {
  const char* name;
  void (*make)(const Bench&);
};

// These calls are meant to fail, so they are not checked. The end of the capture has the answer.
constexpr std::array<Step, 8> kSuspects{{
    {"launch", [](const Bench& b) { b.count_in(b.stream); }},
    {"async_copy",
     [](const Bench& b) {
       cudaMemcpyAsync(&b.host[1], b.device.data(), sizeof(Word), cudaMemcpyDefault, b.stream);
     }},
    {"stream_sync", [](const Bench& b) { cudaStreamSynchronize(b.stream); }},
    {"stream_query", [](const Bench& b) { cudaStreamQuery(b.stream); }},
    {"other_stream_sync", [](const Bench& b) { cudaStreamSynchronize(b.other); }},
    {"device_sync", [](const Bench&) { cudaDeviceSynchronize(); }},
    {"malloc",
     [](const Bench&) {
       if (void* memory = nullptr; cudaMalloc(&memory, 4 * MiB) == cudaSuccess) {
         cudaFree(memory);
       }
     }},
    {"fork_without_join",
     [](const Bench& b) {
       b.link(b.stream, b.other);
       b.count_in(b.other);
     }},
}};

void breaks(Trial& trial, const Step& suspect) {
  const Bench bench;
  CUDA_CHECK(cudaStreamBeginCapture(bench.stream, cudaStreamCaptureModeGlobal));
  bench.count_in(bench.stream);
  suspect.make(bench);
  cudaGraph_t graph{};
  const bool is_broken = cudaStreamEndCapture(bench.stream, &graph) != cudaSuccess;
  if (!is_broken) {
    CUDA_CHECK(cudaGraphDestroy(graph));
  }
  cudaGetLastError();
  trial.set("broken", is_broken);
}

// Each adds one to host[0].
constexpr std::array<Step, 5> kWork{{
    {"captured_stream", [](const Bench& b) { b.count_in(b.stream); }},
    {"forked_stream",
     [](const Bench& b) {
       b.link(b.stream, b.other);
       b.count_in(b.other);
       b.link(b.other, b.stream);
     }},
    {"other_stream", [](const Bench& b) { b.count_in(b.other); }},
    {"default_stream", [](const Bench& b) { b.count_in(nullptr); }},
    {"host_code", [](const Bench& b) { ++b.host[0]; }},
}};

void escapes(Trial& trial, const Step& work) {
  const Bench bench;
  const Graph graph(bench.stream, [&] {
    empty_kernel(bench.stream);
    work.make(bench);
  });
  CUDA_CHECK(cudaDeviceSynchronize());
  const Word at_capture = bench.host[0];
  CUDA_CHECK(cudaGraphLaunch(graph, bench.stream));
  CUDA_CHECK(cudaDeviceSynchronize());
  trial.set("ran_at_capture", at_capture);
  trial.set("ran_at_replay", bench.host[0] - at_capture);
}

enum class Change : std::uint8_t { argument, pointer, contents };
constexpr std::array kChanges{"argument", "pointer", "contents"};

// The graph delivers a number, which is 1 during the capture. Then the program makes it 2.
void remembers(Trial& trial, Change change) {
  const Bench bench;
  Word argument = bench.host[0] = 1;
  const Word* source = &bench.host[0];
  const Graph graph(bench.stream, [&] {
    change == Change::argument
        ? fill_kernel(bench.stream, bench.device.data(), 1, argument)
        : CUDA_CHECK(cudaMemcpyAsync(bench.device.data(), source, sizeof(Word), cudaMemcpyDefault,
                                     bench.stream));
  });
  argument = bench.host[change == Change::pointer ? 1 : 0] = 2;
  source = &bench.host[change == Change::pointer ? 1 : 0];

  CUDA_CHECK(cudaGraphLaunch(graph, bench.stream));
  CUDA_CHECK(cudaStreamSynchronize(bench.stream));
  const bool is_new = device_holds(bench.device.words(), 2);
  require(is_new || device_holds(bench.device.words(), 1), "the graph delivered neither value");
  trial.set("sees_change", is_new);
}

}  // namespace

void add_capture(Lab& lab) {
  auto& broken = lab.experiment("breaks", "Does this, in a capture in global mode, break it?",
                                {yes_no("broken")});
  for (const Step& suspect : kSuspects) {
    broken.once().add({{"call", suspect.name}}, [=](Trial& trial) { breaks(trial, suspect); });
  }

  auto& escaped =
      lab.experiment("escapes", "This work is issued during a capture. When does it run?",
                     {yes_no("ran_at_capture"), yes_no("ran_at_replay")});
  for (const Step& work : kWork) {
    escaped.once().add({{"work", work.name}}, [=](Trial& trial) { escapes(trial, work); });
  }

  auto& kept = lab.experiment("remembers", "This changes after the capture. Does a replay see it?",
                              {yes_no("sees_change")});
  for (const Change change : {Change::argument, Change::pointer, Change::contents}) {
    kept.once().add({{"change", kChanges.at(static_cast<int>(change))}},
                    [=](Trial& trial) { remembers(trial, change); });
  }
}

}  // namespace lab
