// What does one thread's call do to another's launches? The two share no stream and no memory.
#include <deque>

#include "common/cores.hpp"
#include "experiments.hpp"
#include "module.hpp"
#include "together.hpp"

namespace lab {
namespace {

constexpr Micros kKernel = 1ms;  // Keeps the neighbour's stream busy during its call.
constexpr std::size_t kBytes = 4 * MiB;

struct Own {
  Buffer pageable{Memory::pageable, kBytes};
  Buffer device{Memory::device, kBytes};
  Event blocking{cudaEventBlockingSync};
  Stream stream{cudaStreamNonBlocking};
};

struct Neighbour {
  const char* name;
  void (*call)(const Own&);
};

constexpr std::array<Neighbour, 9> kNeighbours{{
    {"nothing", [](const Own&) {}},
    {"spinning_wait", [](const Own& own) { CUDA_CHECK(cudaStreamSynchronize(own.stream)); }},
    {"blocking_wait",
     [](const Own& own) {
       CUDA_CHECK(cudaEventRecord(own.blocking, own.stream));
       CUDA_CHECK(cudaEventSynchronize(own.blocking));
     }},
    {"query_loop",
     [](const Own& own) {
       spin_until("the stream", [&] { return CUDA_READY(cudaStreamQuery(own.stream)); });
     }},
    {"pageable_copy",
     [](const Own& own) {
       CUDA_CHECK(cudaMemcpyAsync(own.pageable.data(), own.device.data(), kBytes,
                                  cudaMemcpyDeviceToHost, own.stream));
     }},
    {"malloc_free",
     [](const Own&) {
       void* memory = nullptr;
       CUDA_CHECK(cudaMalloc(&memory, kBytes));
       CUDA_CHECK(cudaFree(memory));
     }},
    {"pinned",
     [](const Own&) {
       void* memory = nullptr;
       CUDA_CHECK(cudaMallocHost(&memory, kBytes));
       CUDA_CHECK(cudaFreeHost(memory));
     }},
    {"stream_ordered",
     [](const Own& own) {
       void* memory = nullptr;
       const cudaError_t status = cudaMallocAsync(&memory, kBytes, own.stream);
       if (status == cudaErrorNotSupported) {
         cudaGetLastError();
         throw Skip("this GPU has no stream-ordered allocation");
       }
       CUDA_CHECK(status);
       CUDA_CHECK(cudaFreeAsync(memory, own.stream));
     }},
    {"module_load", [](const Own&) { load_and_unload_module(); }},
}};

// Those that reports blame when there are many threads, beside the control.
constexpr std::array<Neighbour, 5> kCrowdNeighbours{{
    kNeighbours[0],
    kNeighbours[1],
    kNeighbours[4],
    {"stream_callback",
     [](const Own& own) {
       const auto nothing = [](cudaStream_t, cudaError_t, void*) {};
       CUDA_CHECK(cudaStreamAddCallback(own.stream, nothing, nullptr, 0));
     }},
    {"host_function",
     [](const Own& own) { CUDA_CHECK(cudaLaunchHostFunc(own.stream, [](void*) {}, nullptr)); }},
}};

// Until its kernel has ended the neighbour makes no other call, which might be what disturbs.
void one_round(const Neighbour& neighbour, const Own& own, Stamp* stamp) {
  stamp->end_ns = 0;
  spin_kernel(own.stream, kKernel, stamp);
  neighbour.call(own);
  spin_until("the neighbour's kernel", [&] { return stamp->ended(); });
}

// One of the threads times its launches, and the others are its neighbours.
void launch_beside(Trial& trial, const Neighbour& neighbour, int threads) {
  need_async_launches();
  if (std::ssize(allowed_cores()) < threads) {
    throw Skip("with more threads than cores, any busy thread holds up another");
  }
  const ScopedMode mode(Mode::spin);
  const Mapped<Stamp> stamps(threads - 1);
  const std::deque<Own> own(threads - 1);
  const Stream stream(cudaStreamNonBlocking);
  std::atomic<bool> is_over = false;
  std::atomic<long> rounds = 0;
  together(threads, [&](int number, const Start& start) {
    if (number < threads - 1) {
      one_round(neighbour, own[number], &stamps[number]);
      start();
      for (const Instant end = now() + kWaitLimit; !is_over && now() < end; ++rounds) {
        one_round(neighbour, own[number], &stamps[number]);
      }
      return;
    }
    empty_kernel(stream);
    start();
    for (auto _ : trial) {
      compute_for(150us);
      trial.sample("launch_us", time_of([&] { empty_kernel(stream); }));
    }
    is_over = true;
  });
  trial.set("neighbour_rounds", rounds.load());
}

}  // namespace

void add_neighbours(Lab& lab) {
  auto& beside = lab.experiment(
      "beside",
      "How long does a launch call take, while another thread keeps launching a kernel of 1 ms in "
      "its own stream and making this call? Copies and allocations are of 4 MiB.",
      {"launch_us", tail("launch_us"), "neighbour_rounds"});
  for (const Neighbour& neighbour : kNeighbours) {
    beside.add({{"neighbour", neighbour.name}}, lab.count(80),
               [=](Trial& trial) { launch_beside(trial, neighbour, 2); });
  }

  auto& many = lab.experiment("many", "The same, where all but one of the threads make the call.",
                              {"launch_us", tail("launch_us")});
  many.as_grid().also_records({"neighbour_rounds"});
  for (const Neighbour& neighbour : kCrowdNeighbours) {
    for (const int threads : {2, 4, 8, 16}) {
      if (threads == 8 || !lab.quick()) {
        many.add({{"neighbour", neighbour.name}, {"threads", threads}}, lab.count(60),
                 [=](Trial& trial) { launch_beside(trial, neighbour, threads); });
      }
    }
  }
}

}  // namespace lab
