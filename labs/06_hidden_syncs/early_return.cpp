// cudaMemcpy from pageable memory returns once the data is in the driver's staging buffer. It may
// not have reached the device, and a non-blocking stream does not wait for it. No gate can force
// this race, since the call would wait for the gate too.
#include "experiments.hpp"

namespace lab {
namespace {

enum class Version : std::uint8_t { faulty, busy_bus, fixed };
constexpr std::array kNames{"faulty", "busy_bus", "fixed"};
constexpr std::size_t kTail = 256;  // The words that arrive last.

void read_after_copy(Trial& trial, std::size_t bytes, Version version) {
  need_async_launches();
  const Buffer source(Memory::pageable, bytes);
  const Buffer target(Memory::device, bytes);
  const Buffer other_source(Memory::pinned, 8 * MiB);
  const Buffer other_target(Memory::device, 8 * MiB);
  const Mapped<Word> differs;
  const Stream reader(cudaStreamNonBlocking);
  const Stream other(cudaStreamNonBlocking);
  fill_host(source.words(), 0);
  Word data = 0;
  int wrong = 0;
  for (auto _ : trial) {
    fill_host(source.words().last(kTail), data += 10'000);
    differs[0] = 0;
    if (version != Version::faulty) {
      CUDA_CHECK(cudaMemcpyAsync(other_target.data(), other_source.data(), other_source.bytes(),
                                 cudaMemcpyHostToDevice, other));
    }
    CUDA_CHECK(cudaMemcpy(target.data(), source.data(), bytes, cudaMemcpyHostToDevice));
    if (version == Version::fixed) {
      CUDA_CHECK(cudaStreamSynchronize(nullptr));
    }
    compare_kernel(reader, target.words().last(kTail).data(), kTail, data, differs.get());
    CUDA_CHECK(cudaDeviceSynchronize());
    wrong += differs[0] != 0 ? 1 : 0;
  }
  trial.set("wrong", wrong);
  trial.set("tries", trial.iterations());
  require(version != Version::fixed || wrong == 0, "the data was wrong after a synchronize");
}

}  // namespace

void add_early_return(Lab& lab) {
  auto& early = lab.experiment(
      "early_return",
      "After cudaMemcpy from pageable memory, in how many of 100 tries does a non-blocking stream "
      "read old data? busy_bus: beside another copy. fixed: the same, with a sync after the copy.",
      {"wrong"});
  early.as_grid().once().also_records({"tries"});
  for (const std::size_t bytes : {4 * KiB, 256 * KiB, 4 * MiB}) {
    for (const Version version : {Version::faulty, Version::busy_bus, Version::fixed}) {
      if (!lab.quick() || bytes < MiB) {
        early.add({{"bytes", bytes}, {"version", kNames.at(static_cast<int>(version))}}, 100,
                  [=](Trial& trial) { read_after_copy(trial, bytes, version); });
      }
    }
  }
}

}  // namespace lab
