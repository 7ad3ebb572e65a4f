// Small programs with one fault each. Usage: faults NAME faulty|fixed
// Each starts at the first line of input, and prints the seconds that its loop took.
#include <sched.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

__global__ void work(int microseconds) {
  unsigned long long begin = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(begin));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - begin < 1000ULL * microseconds);
}

void check(cudaError_t error) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    std::exit(1);
  }
}

cudaStream_t stream;
bool fixed;
std::chrono::steady_clock::time_point began;

void start_clock() { began = std::chrono::steady_clock::now(); }
void sleep_in_waits() { check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync)); }

cudaEvent_t make_event(bool blocks) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, blocks ? cudaEventBlockingSync : cudaEventDefault));
  return event;
}

void spinning_wait() {
  if (fixed) {
    sleep_in_waits();
  }
  for (int step = 0; step < 100; ++step) {
    work<<<1, 1, 0, stream>>>(5000);
    check(cudaStreamSynchronize(stream));  // FAULT spinning_wait
  }
}

void spinning_event() {
  sleep_in_waits();
  cudaEvent_t done = make_event(fixed);
  for (int step = 0; step < 100; ++step) {
    work<<<1, 1, 0, stream>>>(5000);
    check(cudaEventRecord(done, stream));
    check(cudaEventSynchronize(done));  // FAULT spinning_event
  }
}

void query_loop() {
  for (int step = 0; step < 100; ++step) {
    work<<<1, 1, 0, stream>>>(5000);
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {  // FAULT query_loop
      if (fixed) {
        std::this_thread::sleep_for(std::chrono::microseconds(500));
      }
    }
  }
}

void full_queue() {
  sleep_in_waits();
  cudaEvent_t done = make_event(true);
  for (int step = 1; step <= 5000; ++step) {
    work<<<1, 1, 0, stream>>>(150);  // FAULT full_queue
    if (fixed && step % 250 == 0) {
      check(cudaEventRecord(done, stream));
      check(cudaEventSynchronize(done));
    }
  }
}

void pageable_copy() {
  std::vector<char> host(32 << 20, 1);
  void* device = nullptr;
  check(cudaMalloc(&device, host.size()));
  if (fixed) {
    check(cudaHostRegister(host.data(), host.size(), cudaHostRegisterDefault));
  }
  const char* from = host.data();
  const size_t size = host.size();
  start_clock();
  for (int step = 0; step < 200; ++step) {
    check(cudaMemcpyAsync(device, from, size, cudaMemcpyDefault, stream));  // FAULT pageable_copy
    work<<<1, 1, 0, stream>>>(100);
  }
  check(cudaStreamSynchronize(stream));
}

void allocation_waits() {
  void* scratch = nullptr;
  for (int step = 0; step < 1000; ++step) {
    if (!fixed || step == 0) {
      check(cudaMalloc(&scratch, 64 << 20));  // FAULT allocation_waits
    }
    work<<<1, 1, 0, stream>>>(100);
    if (!fixed) {
      check(cudaFree(scratch));  // FAULT allocation_waits
    }
  }
}

void module_load() {
  const char* code = ".version 7.0\n.target sm_70\n.address_size 64\n.entry nothing() { ret; }";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  for (int step = 0; step < 1000; ++step) {
    if (!fixed || step == 0) {
      check(cudaLibraryLoadData(&library, code, {}, {}, 0, {}, {}, 0));  // FAULT module_load
      check(cudaLibraryGetKernel(&kernel, library, "nothing"));          // FAULT module_load
    }
    check(cudaLaunchKernel(kernel, 1, 1, nullptr, 0, stream));  // FAULT module_load
    work<<<1, 1, 0, stream>>>(200);
    check(cudaStreamSynchronize(stream));
    if (step == 0) {
      start_clock();
    }
  }
}

void small_waits() {
  for (int step = 0; step < 40000; ++step) {
    work<<<1, 1, 0, stream>>>(4);
    if (!fixed) {
      check(cudaDeviceSynchronize());  // FAULT small_waits
    }
  }
}

void idle_wait() {
  sleep_in_waits();
  for (int step = 0; step < 100; ++step) {
    work<<<1, 1, 0, stream>>>(2000);
    check(cudaStreamSynchronize(stream));
    for (int result = 0; result < 4000 && !fixed; ++result) {
      check(cudaDeviceSynchronize());  // FAULT idle_wait
    }
  }
}

void launch_bound() {
  const auto launch_all = [] {
    for (int kernel = 0; kernel < 200; ++kernel) {
      work<<<1, 1, 0, stream>>>(0);  // FAULT launch_bound
    }
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  if (fixed) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_all();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&ready, graph));
  }
  for (int step = 0; step < 1000; ++step) {
    fixed ? check(cudaGraphLaunch(ready, stream)) : launch_all();
    check(cudaStreamSynchronize(stream));
  }
}

void late_wake() {
  if (!fixed) {
    sleep_in_waits();
  }
  for (int step = 0; step < 4000; ++step) {
    work<<<1, 1, 0, stream>>>(60);
    check(cudaStreamSynchronize(stream));  // FAULT late_wake
  }
}

void default_stream() {
  cudaStream_t streams[4];
  for (cudaStream_t& each : streams) {
    check(cudaStreamCreate(&each));
  }
  for (int step = 0; step < 250; ++step) {
    for (cudaStream_t each : streams) {
      work<<<1, 1, 0, each>>>(500);
      work<<<1, 1, 0, fixed ? each : nullptr>>>(10);  // FAULT default_stream
    }
    check(cudaDeviceSynchronize());
  }
}

void thread_stall() {
  std::atomic<bool> is_over{false};
  std::thread loader([&] {
    void* buffer = nullptr;
    for (int step = 0; !is_over; ++step) {
      if (!fixed || step == 0) {
        check(cudaMallocHost(&buffer, 16 << 20));  // FAULT thread_stall
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      if (!fixed) {
        check(cudaFreeHost(buffer));  // FAULT thread_stall
      }
    }
  });
  for (int step = 0; step < 200; ++step) {
    for (int kernel = 0; kernel < 10; ++kernel) {
      work<<<1, 1, 0, stream>>>(100);
    }
    check(cudaStreamSynchronize(stream));
  }
  is_over = true;
  loader.join();
}

void clean() {
  fixed = true;
  spinning_wait();
}

void polling_thread() {
  std::atomic<bool> is_over{false};
  std::thread poller([&] {
    pthread_setname_np(pthread_self(), "poller");
    while (!is_over) {
      sched_yield();
    }
  });
  clean();
  is_over = true;
  poller.join();
}

void many_calls() {
  for (int call = 0; call < (fixed ? 10'000 : 10'000'000); ++call) {
    if (call % 1000 == 0) {
      work<<<1, 1, 0, stream>>>(0);
    }
    check(cudaStreamSynchronize(stream));
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld ", usage.ru_maxrss);
}

int main(int /*argc*/, char** argv) {
#define NAMED(function) \
  {                     \
    #function, function \
  }
  const std::map<std::string, void (*)()> programs{
      NAMED(spinning_wait), NAMED(spinning_event), NAMED(query_loop),
      NAMED(full_queue),    NAMED(pageable_copy),  NAMED(allocation_waits),
      NAMED(module_load),   NAMED(small_waits),    NAMED(idle_wait),
      NAMED(launch_bound),  NAMED(late_wake),      NAMED(default_stream),
      NAMED(thread_stall),  NAMED(clean),          NAMED(polling_thread),
      NAMED(many_calls)};
  fixed = std::string(argv[2]) == "fixed";
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  std::puts("ready");
  std::fflush(stdout);
  std::getchar();
  work<<<1, 1, 0, stream>>>(0);
  check(cudaStreamSynchronize(stream));
  start_clock();
  programs.at(argv[1])();
  check(cudaDeviceSynchronize());
  std::printf("%f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
}
