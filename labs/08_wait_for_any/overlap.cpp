// What several streams gain: kernels that overlap each other, and copies that overlap kernels.
#include <memory>

#include "experiments.hpp"

namespace lab {
namespace {

// Were two kernels of 10 ms running at the same moment, by their own clocks?
void two_kernels(Trial& trial, std::size_t stream_count) {
  const Mapped<Stamp> stamps(2);
  const std::array<Stream, 2> streams;
  for (std::size_t i = 0; i < 2; ++i) {
    spin_kernel(streams.at(i % stream_count), 10ms, &stamps[i]);
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  trial.set("overlapped",
            stamps[1].begin_ns < stamps[0].end_ns && stamps[0].begin_ns < stamps[1].end_ns);
}

constexpr std::size_t kChunks = 4;
constexpr std::size_t kChunkBytes = 8 * MiB;
constexpr std::size_t kChunkWords = kChunkBytes / sizeof(Word);

struct Buffers {
  Buffer pageable{Memory::pageable, kChunks * kChunkBytes};
  Buffer pinned{Memory::pinned, kChunks * kChunkBytes};
  Buffer device{Memory::device, kChunks * kChunkBytes};
};

enum class Order : std::uint8_t { one_stream, by_stream, by_stage };

// Each chunk is copied in, worked on and copied back. Does the order of issue matter?
void pipeline(Trial& trial, Order order, const Buffer& host, const Buffer& device,
              std::uint32_t rounds) {
  const Grid grid = full_grid();
  const std::array<Stream, kChunks> streams;
  const auto issue = [&](int stage, std::size_t chunk) {
    cudaStream_t stream = streams.at(order == Order::one_stream ? 0 : chunk);
    Word* on_host = host.data() + chunk * kChunkWords;
    Word* on_device = device.data() + chunk * kChunkWords;
    if (stage == 0) {
      CUDA_CHECK(cudaMemcpyAsync(on_device, on_host, kChunkBytes, cudaMemcpyHostToDevice, stream));
    } else if (stage == 1) {
      work_kernel(stream, grid, on_device, kChunkWords, rounds);
    } else {
      CUDA_CHECK(cudaMemcpyAsync(on_host, on_device, kChunkBytes, cudaMemcpyDeviceToHost, stream));
    }
  };
  const auto pass = [&] {
    for (std::size_t step = 0; step < 3 * kChunks; ++step) {
      if (order == Order::by_stage) {
        issue(static_cast<int>(step / kChunks), step % kChunks);
      } else {
        issue(static_cast<int>(step % 3), step / 3);
      }
    }
    CUDA_CHECK(cudaDeviceSynchronize());
  };

  fill_host(host.words(), 0);
  for (auto _ : trial) {
    trial.sample("total_us", time_of(pass));
  }
  require(holds_worked(host.words(), 0, trial.iterations() * rounds), "the output is wrong");
}

}  // namespace

void add_overlap(Lab& lab) {
  auto& kernels =
      lab.experiment("concurrent", "Do two kernels run at the same time?", {yes_no("overlapped")});
  for (const std::size_t streams : {1, 2}) {
    kernels.add({{"streams", streams}}, [=](Trial& trial) { two_kernels(trial, streams); });
  }

  auto& pipelines = lab.experiment(
      "pipeline", "Four chunks of 8 MiB: copy in, compute on the whole GPU, copy out.",
      {"total_us"});
  pipelines.as_grid();
  const auto buffers = lab.listing() ? nullptr : std::make_shared<Buffers>();
  for (const Micros kernel : {Micros(300us), Micros(10ms)}) {
    const std::uint32_t rounds =
        buffers ? rounds_for(kernel, full_grid(), buffers->device.words().first(kChunkWords)) : 0;
    for (const Memory memory : {Memory::pageable, Memory::pinned}) {
      for (const auto& order : {std::pair{"one_stream", Order::one_stream},
                                {"by_stream", Order::by_stream},
                                {"by_stage", Order::by_stage}}) {
        pipelines.add({{"kernel_us", kernel}, {"memory", name(memory)}, {"order", order.first}},
                      kernel < 1ms ? 3 : 1, [=](Trial& trial) {
                        pipeline(trial, order.second,
                                 memory == Memory::pinned ? buffers->pinned : buffers->pageable,
                                 buffers->device, rounds);
                      });
      }
    }
  }
}

}  // namespace lab
