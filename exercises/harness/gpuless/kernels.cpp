// The harness's kernels, as work for a stream's thread.
#include "kernels.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "call.hpp"
#include "checker/shadow.hpp"
#include "runtime/errors.hpp"
#include "runtime/launches.hpp"
#include "verdict.hpp"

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

// Like <<<>>>, this returns nothing.
void launch_given(cudaStream_t stream, const Work& work) {
  leave_unchecked(api([&] { launch(stream, "that you were given", work); }, "the launch"));
}

// A kernel that is given pageable memory, or runs off the end of an allocation, faults.
void launch_over(cudaStream_t stream, Word* data, std::size_t words,
                 const std::function<Word(std::size_t)>& value) {
  launch_given(stream, [=](cudaError_t fault) {
    const Range range{address_of(data), words * sizeof(Word)};
    if (fault != cudaSuccess || words == 0) {
      return fault;
    }
    if (const Buffer buffer = buffer_at(range.begin);
        !buffer.range.holds(range.begin, range.length)) {
      report({Severity::fault,
              "out_of_bounds",
              "A kernel uses memory out of its reach",
              {{self().task.site,
                "it is launched here, on " + std::to_string(range.length) + " bytes"}},
              "Give it enough memory, from cudaMalloc or cudaMallocHost.",
              buffer});
      return cudaErrorIllegalAddress;
    }
    touch(range, Use::write);
    for (std::size_t i = 0; i < words; ++i) {
      data[i] = value(i);
    }
    return fault;
  });
}

}  // namespace

const char* runtime_name() { return "gpu-less"; }

cudaError_t load_kernels() { return cudaSuccess; }

void gate_kernel(cudaStream_t stream, GateFlags* flags) {
  const Watching runtime(nullptr);
  launch_given(stream, unless_faulted([flags] {
                 std::unique_lock lock(gates().mutex);
                 set(flags->started);
                 if (!gates().opened.wait_for(lock, std::chrono::seconds(stall_seconds()),
                                              [&] { return flags->open != 0; })) {
                   set(flags->gave_up);
                 }
                 set(flags->ended);
               }));
}

// To open a gate promises no order.
void open_gate(GateFlags* flags) {
  const Watching runtime(nullptr);
  const std::scoped_lock lock(gates().mutex);
  if (flags->open == 0) {
    flags->open = 1;
    gates().opened.notify_all();
  }
}

void fill_kernel(cudaStream_t stream, Word* data, std::size_t words, Word first) {
  const Watching runtime(nullptr);
  launch_over(stream, data, words, [=](std::size_t i) { return first + static_cast<Word>(i); });
}

void mix_kernel(cudaStream_t stream, Word* data, std::size_t words, Word key) {
  const Watching runtime(nullptr);
  launch_over(stream, data, words, [=](std::size_t i) { return mixed(data[i], key); });
}

void count_kernel(cudaStream_t stream, Word* rounds, Word limit) {
  const Watching runtime(nullptr);
  launch_over(stream, rounds, 1, [=](std::size_t /*index*/) {
    if (*rounds >= limit) {
      fail("rounds", "The loop had not ended after %u rounds.", limit);
    }
    return *rounds + 1;
  });
}

}  // namespace harness
