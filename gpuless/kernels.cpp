// The harness's kernels, as work for a stream's thread.
#include "kernels.hpp"

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "device.hpp"

namespace harness {
namespace {

using namespace gpuless;

// A closed gate sleeps, so that the only busy threads of the process are the answer's.
struct Gates {
  std::mutex mutex;
  std::condition_variable opened;
};

Gates& gates() { return the<Gates>(); }

void set(int& flag) { __atomic_store_n(&flag, 1, __ATOMIC_RELEASE); }

bool launches_block() {
  const char* setting = std::getenv("CUDA_LAUNCH_BLOCKING");
  return setting != nullptr && std::string_view(setting) == "1";
}

// Like <<<>>>, this returns nothing. A kernel that is given pageable memory, or runs off the end of
// an allocation, faults when its turn comes.
void launch(cudaStream_t stream, void* data, std::size_t length,
            const std::function<void(void*)>& kernel) {
  api([&] {
    const Place place = locate(data, length);
    const bool reachable = length == 0 || (place.bytes && place.type != cudaMemoryTypeUnregistered);
    const Work faults = [](cudaError_t) { return cudaErrorIllegalAddress; };
    const auto op =
        enqueue(find_stream(stream),
                reachable ? unless_faulted([=] { kernel(place.bytes.get()); }) : faults);
    if (op && launches_block()) {
      wait({op});
    }
  });
}

}  // namespace

const char* runtime_name() { return "gpu-less"; }

cudaError_t load_kernels() { return cudaSuccess; }

void gate_kernel(cudaStream_t stream, GateFlags* flags) {
  launch(stream, flags, sizeof(GateFlags), [flags](void*) {
    std::unique_lock lock(gates().mutex);
    set(flags->started);
    if (!gates().opened.wait_for(lock, std::chrono::seconds(kGateSeconds),
                                 [&] { return flags->open != 0; })) {
      set(flags->gave_up);
    }
    set(flags->ended);
  });
}

void open_gate(GateFlags* flags) {
  const std::scoped_lock lock(gates().mutex);
  if (flags->open == 0) {
    flags->open = 1;
    gates().opened.notify_all();
  }
}

void fill_kernel(cudaStream_t stream, Word* data, std::size_t words, Word first) {
  launch(stream, data, words * sizeof(Word), [=](void* bytes) {
    for (std::size_t i = 0; i < words; ++i) {
      static_cast<Word*>(bytes)[i] = first + static_cast<Word>(i);
    }
  });
}

void mix_kernel(cudaStream_t stream, Word* data, std::size_t words, Word key) {
  launch(stream, data, words * sizeof(Word), [=](void* bytes) {
    for (std::size_t i = 0; i < words; ++i) {
      Word& word = static_cast<Word*>(bytes)[i];
      word = mixed(word, key);
    }
  });
}

}  // namespace harness
