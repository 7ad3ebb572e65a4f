// What a single launch waits for, and what its cost depends on.
#include "experiments.hpp"

namespace lab {
namespace {

// Does a launch return before its kernel has ended? Behind a gate it cannot even have begun.
void launch_returns(Trial& trial) {
  const Stream stream;
  record_blocked(trial, stream, blocks(stream, [&] { empty_kernel(stream); }));
}

// Do large arguments make a launch cost more? Too few launches to fill the queue are timed.
void arguments(Trial& trial, std::size_t bytes) {
  const Stream stream;
  kernel_with_arguments(stream, bytes);
  CUDA_CHECK(cudaStreamSynchronize(stream));
  const Instant begin = now();
  for (auto _ : trial) {
    kernel_with_arguments(stream, bytes);
  }
  trial.set("issue_us", (now() - begin) / trial.iterations());
  CUDA_CHECK(cudaStreamSynchronize(stream));
  trial.set("total_us", (now() - begin) / trial.iterations());
}

// Each block does the same work, on words of its own. Do more blocks take longer?
void blocks_of_work(Trial& trial, unsigned count) {
  const Grid grid{count, 128};
  const std::size_t bytes = std::size_t{grid.blocks} * grid.threads * sizeof(Word);
  const Buffer device(Memory::device, bytes);
  const Buffer host(Memory::pageable, bytes);
  static const std::uint32_t kRounds =
      rounds_for(10ms, {1, grid.threads}, device.words().first(grid.threads));
  fill_device(device.words(), 0);

  trial.set("total_us", time_of([&] {
              work_kernel(nullptr, grid, device.data(), device.words().size(), kRounds);
              CUDA_CHECK(cudaDeviceSynchronize());
            }));
  CUDA_CHECK(cudaMemcpy(host.data(), device.data(), bytes, cudaMemcpyDeviceToHost));
  require(holds_worked(host.words(), 0, kRounds), "the kernel's result is wrong");
}

}  // namespace

void add_one_launch(Lab& lab) {
  lab.experiment("returns", "Does a launch wait for its kernel?", {yes_no("blocked")})
      .also_records({"control_blocked"})
      .once()
      .add({}, launch_returns);

  auto& sizes =
      lab.experiment("arguments", "What does a launch cost, by the size of its arguments?",
                     {"issue_us", "total_us"});
  for (const std::size_t bytes : {16, 256, 1024, 4096}) {
    sizes.add({{"bytes", bytes}}, 200, [=](Trial& trial) { arguments(trial, bytes); });
  }

  auto& grids = lab.experiment("blocks", "Do 16 blocks of independent work take longer than one?",
                               {"total_us"});
  for (const unsigned count : {1, 16}) {
    grids.add({{"blocks", count}}, [=](Trial& trial) { blocks_of_work(trial, count); });
  }
}

}  // namespace lab
