// A server's four threads, each with a stream of its own. A request is a kernel of 10 ms, or for 3
// in 100, at random places, of 100 us. All are launched and awaited at the same call site.
// Usage: server REQUESTS TURNS, where each thread serves REQUESTS in a turn.
//
// It speaks as steps.py does, but ends with two lines: each short and each long request's time in
// microseconds. All requests count, the very first too.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

using Clock = std::chrono::steady_clock;
constexpr int kThreads = 4;

__device__ unsigned long long now_ns() {
  unsigned long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void work(unsigned long long length_ns) {
  for (const auto begin = now_ns(); now_ns() - begin < length_ns;) {
  }
}

void check(cudaError_t error) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    std::_Exit(1);
  }
}

// The workers and the main thread meet here before and after each turn.
class Barrier {
 public:
  void arrive() {
    std::unique_lock<std::mutex> lock(mutex_);
    const long round = arrivals_++ / (kThreads + 1);
    const auto all_came = [&] { return arrivals_ / (kThreads + 1) > round; };
    if (all_came()) {
      changed_.notify_all();
    }
    changed_.wait(lock, all_came);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  long arrivals_ = 0;
};

struct Request {
  bool is_short = false;
  double taken_us = 0;  // Zero until it is served.
};

// Loads the kernel, and takes the GPU back from the process whose turn it was. It polls, so that
// no way of waiting learns anything from it.
void wake_gpu(cudaStream_t stream) {
  work<<<1, 1, 0, stream>>>(0);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {
  }
}

void serve(Request& request, cudaStream_t stream) {
  const auto begin = Clock::now();
  work<<<1, 1, 0, stream>>>(request.is_short ? 100'000 : 10'000'000);
  check(cudaStreamSynchronize(stream));
  request.taken_us = std::chrono::duration<double, std::micro>(Clock::now() - begin).count();
  check(cudaGetLastError());
}

int main(int /*argc*/, char** argv) {
  const int per_turn = std::stoi(argv[1]);
  const int turns = std::stoi(argv[2]);
  std::vector<std::vector<Request>> queues(kThreads, std::vector<Request>(per_turn * turns));
  std::mt19937 random(std::random_device{}());
  Barrier barrier;
  bool has_turn = true;
  std::vector<std::thread> workers;
  for (std::vector<Request>& queue : queues) {
    std::fill_n(queue.begin(), (3 * queue.size() + 50) / 100, Request{true});
    std::shuffle(queue.begin(), queue.end(), random);
    workers.emplace_back([&, next = queue.begin()]() mutable {
      cudaStream_t stream{};
      check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      wake_gpu(stream);
      barrier.arrive();
      for (barrier.arrive(); has_turn; barrier.arrive()) {
        wake_gpu(stream);
        for (int count = 0; count < per_turn; ++count) {
          serve(*next++, stream);
        }
        barrier.arrive();
      }
    });
  }

  barrier.arrive();
  std::cout << "ready" << std::endl;
  std::string line;
  for (int turn = 0; turn < turns && std::getline(std::cin, line); ++turn) {
    const auto begin = Clock::now();
    const std::clock_t cpu_begin = std::clock();
    barrier.arrive();
    barrier.arrive();
    const double cpu = static_cast<double>(std::clock() - cpu_begin) / CLOCKS_PER_SEC;
    const std::chrono::duration<double> wall = Clock::now() - begin;
    std::cout << kThreads * per_turn << ' ' << wall.count() << ' ' << cpu << std::endl;
  }
  std::getline(std::cin, line);  // To exit now would disturb another process's turn.
  has_turn = false;
  barrier.arrive();
  for (std::thread& worker : workers) {
    worker.join();
  }
  for (const bool is_short : {true, false}) {
    std::cout << (is_short ? "short_us" : "long_us");
    for (const std::vector<Request>& queue : queues) {
      for (const Request& request : queue) {
        if (request.is_short == is_short && request.taken_us > 0) {
          std::cout << ' ' << request.taken_us;
        }
      }
    }
    std::cout << std::endl;
  }
}
