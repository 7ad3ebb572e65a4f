// cudaFreeAsync gives memory back in one stream's order. What if another stream still reads it?
#include <limits>

#include "experiments.hpp"

namespace lab {
namespace {

constexpr std::size_t kWords = 256;
constexpr std::size_t kBytes = kWords * sizeof(Word);

enum class Free : std::uint8_t { at_once, after_event, in_reader };
constexpr std::array kNames{"at_once", "after_event", "in_reader"};

// Otherwise a sync hands freed memory back to the driver, and a late read could fault.
void keep_freed_memory() {
  int has_pools = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, 0));
  if (has_pools == 0) {
    throw Skip("this GPU has no stream-ordered allocation");
  }
  cudaMemPool_t pool{};
  auto threshold = std::numeric_limits<std::uint64_t>::max();
  CUDA_CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CUDA_CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
}

Word* filled(cudaStream_t stream, Word first) {
  void* memory = nullptr;
  CUDA_CHECK(cudaMallocAsync(&memory, kBytes, stream));
  fill_kernel(stream, static_cast<Word*>(memory), kWords, first);
  return static_cast<Word*>(memory);
}

void free_while_read(Trial& trial, Free way) {
  need_async_launches();
  keep_freed_memory();
  const Buffer output(Memory::pinned, kBytes);
  const Event event(cudaEventDisableTiming);
  const Stream owner(cudaStreamNonBlocking);
  const Stream reader(cudaStreamNonBlocking);
  const auto link = [&](cudaStream_t from, cudaStream_t to) {
    CUDA_CHECK(cudaEventRecord(event, from));
    CUDA_CHECK(cudaStreamWaitEvent(to, event));
  };
  Word first = 0;
  int wrong = 0;
  for (auto _ : trial) {
    first += 10'000;
    Word* data = filled(owner, first);
    link(owner, reader);
    {
      // The reader is busy. Where the owner rightly waits for it, the gate has to give up.
      const Gate gate(reader, way == Free::at_once ? Gate::kLongest : 300us);
      increment_kernel(reader, 0us, data, output.data(), kWords);
      if (way == Free::after_event) {
        link(reader, owner);
      }
      CUDA_CHECK(cudaFreeAsync(data, way == Free::in_reader ? reader : owner));

      Word* unrelated = filled(owner, 0);  // The pool may hand out the same bytes.
      CUDA_CHECK(cudaFreeAsync(unrelated, owner));
      CUDA_CHECK(cudaStreamSynchronize(owner));
      if (way == Free::at_once && gate.gave_up()) {
        throw Skip("streams wait for one another here, as with CUDA_DEVICE_MAX_CONNECTIONS=1");
      }
    }
    wrong += host_holds(output.words(), first + 1) ? 0 : 1;
  }
  trial.set("wrong", wrong);
  trial.set("tries", trial.iterations());
}

}  // namespace

void add_pool(Lab& lab) {
  auto& pool = lab.experiment(
      "pool",
      "One stream frees memory that a busy stream has yet to read, and allocates again. In how "
      "many of 100 tries does the reader get wrong data?",
      {"wrong"});
  pool.once().also_records({"tries"});
  for (const Free way : {Free::at_once, Free::after_event, Free::in_reader}) {
    pool.add({{"free", kNames.at(static_cast<int>(way))}}, 100,
             [=](Trial& trial) { free_while_read(trial, way); });
  }
}

}  // namespace lab
