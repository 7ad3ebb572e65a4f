// The opposite fault: a sync that is missing. In real code such a race is lost only now and then.
// Here a gate stands for a busy GPU, and makes it lose every time. Each returns whether the data
// came out right.
#include <memory>

#include "experiments.hpp"

namespace lab {
namespace {

constexpr std::size_t kWords = 256;
constexpr std::size_t kBytes = kWords * sizeof(Word);
constexpr std::size_t kChunks = 8;

struct Bench {
  Buffer input{Memory::pinned, kChunks * kBytes};
  Buffer output{Memory::pinned, kChunks * kBytes};
  Buffer device{Memory::device, kChunks * kBytes};
  std::array<Stream, 4> streams;

  void copy_in(Word* target, std::size_t chunk, cudaStream_t stream) const {
    CUDA_CHECK(cudaMemcpyAsync(target, input.data() + chunk * kWords, kBytes,
                               cudaMemcpyHostToDevice, stream));
  }
  void copy_out(cudaStream_t stream) const {
    CUDA_CHECK(
        cudaMemcpyAsync(output.data(), device.data(), kBytes, cudaMemcpyDeviceToHost, stream));
  }
  [[nodiscard]] bool got(Word first) const {
    return host_holds(output.words().first(kWords), first);
  }
};

// The faulty version must find the GPU still busy, however slow the host is. The fixed one waits
// for the GPU, so its gate has to give up by itself.
Micros busy_for(bool fixed) { return fixed ? 300us : Gate::kLongest; }

// The host reads a result that an async copy has yet to deliver. Fix: synchronize first.
bool early_read(const Bench& bench, Word data, bool fixed) {
  cudaStream_t stream = bench.streams[0];
  const Gate gate(stream, busy_for(fixed));
  fill_kernel(stream, bench.device.data(), kWords, data);
  bench.copy_out(stream);
  if (fixed) {
    CUDA_CHECK(cudaStreamSynchronize(stream));
  }
  return bench.got(data);
}

// The host refills a pinned buffer whose copy is still queued. Fix: wait for that copy.
bool overwritten_source(const Bench& bench, Word data, bool fixed) {
  cudaStream_t stream = bench.streams[0];
  fill_host(bench.input.words(), data);
  Gate gate(stream, busy_for(fixed));
  bench.copy_in(bench.device.data(), 0, stream);
  if (fixed) {
    CUDA_CHECK(cudaStreamSynchronize(stream));
  }
  fill_host(bench.input.words(), ~data);
  gate.open();
  bench.copy_out(stream);
  CUDA_CHECK(cudaStreamSynchronize(stream));
  return bench.got(data);
}

// The faulty version has waited for a stream that no gate holds. That must not take the gate's
// time.
void need_independent_streams(const Gate& gate, bool fixed) {
  if (!fixed && gate.gave_up()) {
    throw Skip("streams wait for one another here, as with CUDA_DEVICE_MAX_CONNECTIONS=1");
  }
}

// The round-robin loop of "Get rid of busy waiting during asynchronous cuda stream executions".
// The first kernel is held up, and the other streams' copies overwrite the one buffer before it has
// read its chunk. Fix: a buffer for each stream.
bool shared_buffer(const Bench& bench, Word data, bool fixed) {
  fill_host(bench.input.words(), data);
  std::unique_ptr<Gate> gate;
  for (std::size_t chunk = 0; chunk < kChunks; ++chunk) {
    const std::size_t turn = chunk % bench.streams.size();
    Word* buffer = bench.device.data() + (fixed ? turn * kWords : 0);
    bench.copy_in(buffer, chunk, bench.streams.at(turn));
    if (chunk == 0) {
      gate = std::make_unique<Gate>(bench.streams[0], busy_for(fixed));
    }
    increment_kernel(bench.streams.at(turn), 0us, buffer, bench.output.data() + chunk * kWords,
                     kWords);
  }
  CUDA_CHECK(cudaStreamSynchronize(bench.streams[1]));
  need_independent_streams(*gate, fixed);
  gate->open();
  CUDA_CHECK(cudaDeviceSynchronize());
  return host_holds(bench.output.words(), data + 1);
}

// A copy in, a slow kernel and a copy out, with no sync between them. The copy out is in another
// stream, and overtakes the rest. Fix: one stream, which keeps the order of issue.
bool stream_order(const Bench& bench, Word data, bool fixed) {
  cudaStream_t stream = bench.streams[0];
  cudaStream_t last = bench.streams.at(fixed ? 0 : 1);
  fill_host(bench.input.words(), data);
  const Gate gate(stream, busy_for(fixed));
  bench.copy_in(bench.device.data(), 0, stream);
  increment_kernel(stream, 100us, bench.device.data(), bench.device.data(), kWords);
  bench.copy_out(last);
  CUDA_CHECK(cudaStreamSynchronize(last));
  need_independent_streams(gate, fixed);
  return bench.got(data + 1);
}

using Race = bool (*)(const Bench&, Word, bool);

void count_wrong(Trial& trial, Race race, bool fixed) {
  need_async_launches();
  const Bench bench;
  fill_device(bench.device.words(), 0);
  fill_host(bench.output.words(), 0);
  Word data = 0;
  int wrong = 0;
  for (auto _ : trial) {
    data += 10'000;  // Never what an earlier try left behind.
    wrong += race(bench, data, fixed) ? 0 : 1;
    CUDA_CHECK(cudaDeviceSynchronize());
  }
  trial.set("wrong", wrong);
  trial.set("tries", trial.iterations());
}

}  // namespace

void add_races(Lab& lab) {
  auto& races = lab.experiment("races", "In how many of 100 tries is the data wrong?", {"wrong"});
  races.as_grid().once().also_records({"tries"});
  for (const auto& race : {std::pair{"early_read", &early_read},
                           {"overwritten_source", &overwritten_source},
                           {"shared_buffer", &shared_buffer},
                           {"stream_order", &stream_order}}) {
    for (const bool fixed : {false, true}) {
      races.add({{"race", race.first}, {"version", fixed ? "fixed" : "faulty"}}, 100,
                [=](Trial& trial) { count_wrong(trial, race.second, fixed); });
    }
  }
}

}  // namespace lab
