// An ordinary CUDA program. Its argument names what it does, and it prints what came of that.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "how_it_waits.hpp"

namespace {

__global__ void spin(long long cycles, volatile int* done = nullptr, int value = 0) {
  for (const long long begin = clock64(); clock64() - begin < cycles;) {
  }
  if (done != nullptr) {
    *done = value;
  }
}

__global__ void wait_for_host(volatile int* flag) {
  for (const long long begin = clock64(); *flag == 0 && clock64() - begin < 2'000'000'000;) {
  }
  *flag += 1;
}

__global__ void speak() { printf("a kernel spoke\n"); }

constexpr long long kLong = 40'000'000;

void say(const char* what, cudaError_t status) {
  printf("%s: %s\n", what, cudaGetErrorName(status));
}

void behind_a_kernel(const char* what, const std::function<void()>& call) {
  spin<<<1, 1>>>(kLong);
  say_how_it_waits(what, call);
  cudaDeviceSynchronize();
}

void waits() {
  std::vector<char> host(8 << 20);
  char* device = nullptr;
  cudaEvent_t event{};
  cudaMalloc(&device, host.size());
  cudaEventCreate(&event);
  spin<<<1, 1>>>(0);
  behind_a_kernel("stream", [] { cudaStreamSynchronize(nullptr); });
  behind_a_kernel("device", [] { cudaDeviceSynchronize(); });
  behind_a_kernel("event", [&] { cudaEventRecord(event), cudaEventSynchronize(event); });
  behind_a_kernel("copy", [&] { cudaMemcpy(host.data(), device, 8, cudaMemcpyDefault); });
  behind_a_kernel("pageable",
                  [&] { cudaMemcpyAsync(device, host.data(), host.size(), cudaMemcpyDefault); });
  behind_a_kernel("free", [&] { cudaFree(device); });
  behind_a_kernel("queue", [] {
    for (int i = 0; i < 1500; ++i) {
      spin<<<1, 1>>>(0);
    }
  });
  cudaSetDeviceFlags(cudaDeviceScheduleSpin);
  behind_a_kernel("set to spin", [] { cudaDeviceSynchronize(); });
  cudaDeviceReset();
  behind_a_kernel("after a reset", [] { cudaDeviceSynchronize(); });
}

void query_loop() {
  behind_a_kernel("query", [] {
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
    }
  });
}

void launch() {
  behind_a_kernel("launch", [] { spin<<<1, 1>>>(kLong); });
}

void flags() {
  const auto show = [] {
    unsigned read = 0;
    say("get", cudaGetDeviceFlags(&read));
    printf("%u\n", read);
  };
  show();
  for (const unsigned asked : {4U, 1U, 3U, 2U, 0U, 4U}) {
    say("set", cudaSetDeviceFlags(asked));
    show();
    cudaFree(nullptr);
    show();
  }
  cudaDeviceReset();
  show();
}

void fault() {
  spin<<<1, 1>>>(10 * kLong, reinterpret_cast<int*>(8));
  say("wait", cudaDeviceSynchronize());
  say("again", cudaStreamSynchronize(nullptr));
  say("last", cudaGetLastError());
}

void captures() {
  cudaStream_t captured{}, other{};
  cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  spin<<<1, 1>>>(0);
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                          cudaStreamCaptureModeRelaxed}) {
    for (const std::string who : {"nobody", "itself", "this thread", "another thread"}) {
      const auto wait = [&] {
        say(who.c_str(), cudaStreamSynchronize(who == "itself" ? captured : other));
      };
      spin<<<1, 1, 0, other>>>(kLong / 10);
      cudaStreamBeginCapture(captured, mode);
      for (int i = 0; i < 1200; ++i) {
        spin<<<1, 1, 0, captured>>>(0);
      }
      who == "another thread" ? std::thread(wait).join() : who == "nobody" ? void() : wait();
      cudaGraph_t graph{};
      say("end", cudaStreamEndCapture(captured, &graph));
      cudaGetLastError();
      cudaDeviceSynchronize();
    }
  }
}

void host_and_children() {
  volatile int* flag = nullptr;
  cudaMallocHost(&flag, sizeof(int));
  *flag = 0;
  spin<<<1, 1>>>(0);
  speak<<<1, 1>>>();
  cudaDeviceSynchronize();
  wait_for_host<<<1, 1>>>(flag);
  for (int i = 0; i < 900; ++i) {
    spin<<<1, 1>>>(0);
  }
  *flag = 1;
  say("wait", cudaDeviceSynchronize());
  printf("flag %d\n", *flag);
  fflush(stdout);
  if (fork() == 0) {
    _exit(cudaDeviceSynchronize());
  }
  int status = 0;
  wait(&status);
  printf("child %d\n", status);
  spin<<<1, 1>>>(kLong);  // Still running at the exit.
}

void million() {
  std::atomic<long> early{0};
  const auto round = [&](int count) {
    std::vector<std::thread> threads;
    for (int number = 0; number < 8; ++number) {
      threads.emplace_back([&] {
        cudaStream_t stream{};
        volatile int* done = nullptr;
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaMallocHost(&done, sizeof(int));
        for (int i = 1; i <= count; ++i) {
          spin<<<1, 1, 0, stream>>>(i % 64 == 0 ? 300'000 : i * 7919LL % 20'000, done, i);
          early += cudaStreamSynchronize(stream) != cudaSuccess || *done != i;
        }
        cudaStreamDestroy(stream);
      });
    }
    for (std::thread& thread : threads) {
      thread.join();
    }
    return static_cast<long>(mallinfo2().uordblks);
  };
  const long before = round(5000);
  const long growth = round(125'000) - before;
  printf("early %ld\ngrowth %ld\n", early.load(), growth);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  alarm(100);
  const std::map<std::string, void (*)()> workloads{{"waits", waits},
                                                    {"query_loop", query_loop},
                                                    {"launch", launch},
                                                    {"flags", flags},
                                                    {"fault", fault},
                                                    {"captures", captures},
                                                    {"host_and_children", host_and_children},
                                                    {"million", million}};
  workloads.at(argv[1])();
}
