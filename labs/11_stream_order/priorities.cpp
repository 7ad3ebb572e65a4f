// Another stream's kernel fills the GPU for 5 ms. Does a high priority get a small one in sooner?
#include "experiments.hpp"

namespace lab {
namespace {

constexpr Micros kBusy = 5ms;

class PriorityStream : Immovable {
 public:
  explicit PriorityStream(bool is_high) {
    int lowest = 0;  // It is also the default.
    int highest = 0;
    CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    if (lowest == highest) {
      throw Skip("this GPU has no stream priorities");
    }
    CUDA_CHECK(
        cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, is_high ? highest : lowest));
  }
  ~PriorityStream() { cudaStreamDestroy(stream_); }
  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_{};
};

void small_kernel_beside(Trial& trial, bool is_high, Micros block) {
  need_async_launches();
  const ScopedMode mode(Mode::spin);
  const PriorityStream bulk(false);
  const PriorityStream urgent(is_high);
  Grid grid = one_wave();
  grid.blocks *= static_cast<unsigned>(kBusy / block);
  empty_kernel(urgent);
  CUDA_CHECK(cudaDeviceSynchronize());

  for (auto _ : trial) {
    spin_grid_kernel(bulk, grid, block);
    compute_for(500us);  // By now that kernel is under way.
    trial.sample("latency_us", time_of([&] {
                   spin_grid_kernel(urgent, {1, grid.threads}, 0us);
                   CUDA_CHECK(cudaStreamSynchronize(urgent));
                 }));
    CUDA_CHECK(cudaStreamSynchronize(bulk));
  }
}

}  // namespace

void add_priorities(Lab& lab) {
  auto& priority = lab.experiment(
      "priority",
      "A kernel fills the GPU for 5 ms, with short blocks or long. After 0.5 ms another stream "
      "launches one empty block. How long until that has ended?",
      {"latency_us"});
  priority.as_grid();
  for (const bool is_high : {false, true}) {
    for (const Micros block : {50us, 5000us}) {
      priority.add({{"priority", is_high ? "high" : "default"}, {"block_us", block}}, lab.count(4),
                   [=](Trial& trial) { small_kernel_beside(trial, is_high, block); });
    }
  }
}

}  // namespace lab
