// Programs for the stand-in: `scenarios NAME [fixed]`. A scenario with lines marked RACE must be
// reported at exactly those, and its fixed form not at all. Each prints ok.
#include <fcntl.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <thread>

#include "stand_in.hpp"

namespace {

using stand_in::launch;
using stand_in::Use;

bool fixed = false;
CUstream one, two, blocking;
CUevent event;
char* device = nullptr;
char* pinned = nullptr;
char* neighbour = nullptr;  // On the same page.
volatile char sink = 0;

CUdeviceptr at(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

void expect(bool holds) {
  if (!holds) {
    _exit(9);
  }
}

void order(CUstream earlier, CUstream later) {
  cuEventRecord(event, earlier);
  cuStreamWaitEvent(later, event, 0);
}

std::map<std::string, void (*)()> scenarios;
// NOLINTBEGIN(bugprone-throwing-static-initialization, cert-err58-cpp)
#define SCENARIO(name)                                            \
  void name();                                                    \
  const bool kHas_##name = scenarios.emplace(#name, name).second; \
  void name()

SCENARIO(missing_event) {
  for (int step = 0; step < 3; ++step) {
    launch("produce", one, {{device, 100'000, Use::write}});  // RACE
    if (fixed) {
      order(one, two);
    }
    launch("consume", two, {{device + 99'999, 1, Use::read}});  // RACE
    cuCtxSynchronize();
  }
}

SCENARIO(event_too_early) {
  cuEventRecord(event, one);
  cuMemsetD8Async(at(device), 0, 64, one);  // RACE
  if (fixed) {
    cuEventRecord(event, one);
  }
  cuStreamWaitEvent(two, event, 0);
  launch("count", two, {{device, 4, Use::atomic}});  // RACE
}

SCENARIO(default_stream) {
  launch("produce", nullptr, {{device, 64, Use::write}});                // RACE
  launch("consume", fixed ? blocking : one, {{device, 64, Use::read}});  // RACE
}

SCENARIO(query) {
  launch("produce", one, {{device, 64, Use::write}});  // RACE
  cuStreamQuery(fixed ? one : two);
  launch("consume", two, {{device, 64, Use::read}});  // RACE
}

SCENARIO(pageable_upload_is_no_wait) {
  const std::string text(64, 'x');
  cuMemcpy(at(device), at(fixed ? pinned : text.data()), 64);  // RACE
  launch("consume", one, {{device, 64, Use::read}});           // RACE
}

SCENARIO(other_value) {
  launch("fill", one, {{device, 64, Use::write, 7}});        // RACE
  cuMemsetD8Async(at(device) + 60, fixed ? 7 : 8, 64, two);  // RACE
}

SCENARIO(shared_byte) {
  launch("left", one, {{device, fixed ? 13U : 14U, Use::write}});  // RACE
  launch("right", two, {{device + 13, 13, Use::write}});           // RACE
}

SCENARIO(refill) {
  cuMemcpyAsync(at(device), at(pinned), 256, one);  // RACE
  sink = pinned[0];
  std::memset(neighbour, 1, 256);
  if (fixed) {
    cuEventRecord(event, one);
    cuEventSynchronize(event);
  }
  pinned[255] = 2;  // RACE
}

SCENARIO(early_read_of_a_kernels_result) {
  launch("answer", one, {{pinned, 4, Use::write}}, true);  // RACE
  sink = pinned[fixed ? 4 : 3];                            // RACE
  cuCtxSynchronize();
}

SCENARIO(system_call) {
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0);
  cuMemcpyAsync(at(pinned), at(device), 256, one);                 // RACE
  expect(write(ends[1], fixed ? neighbour : pinned, 100) == 100);  // RACE
  expect(read(ends[0], neighbour, 100) == 100);
}

SCENARIO(raw_system_call) {
  const int zeros = open("/dev/zero", O_RDONLY);
  cuMemcpyAsync(at(device), at(pinned), 256, one);                           // RACE
  expect(syscall(SYS_read, zeros, fixed ? neighbour : pinned, 100) == 100);  // RACE
}

SCENARIO(host_function) {
  cuMemcpyAsync(at(pinned), at(device), 256, fixed ? one : two);             // RACE
  cuLaunchHostFunc(one, [](void* /*data*/) { sink = pinned[9]; }, nullptr);  // RACE
  cuCtxSynchronize();
}

SCENARIO(free_too_soon) {
  CUdeviceptr block = 0;
  cuMemAllocAsync(&block, 64, one);
  order(one, two);
  launch("use", two, {{reinterpret_cast<char*>(block), 64, Use::read}});  // NOLINT // RACE
  if (fixed) {
    order(two, one);
  }
  cuMemFreeAsync(block, one);  // RACE
  cuMemAllocAsync(&block, 64, blocking);
  if (fixed) {
    cuMemsetD8Async(block, 0, 64, blocking);
  }
}

SCENARIO(graph_branches) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_GLOBAL);
  launch("step", one, {{device, 64, Use::write}});
  order(one, two);
  launch("step", one, {{device + 64, 64, Use::write}});  // RACE
  if (fixed) {
    order(one, two);
  }
  launch("step", two, {{device, 128, Use::read}});  // RACE
  order(two, one);
  launch("step", one, {{device, 128, Use::write}});
  cuStreamEndCapture(one, &graph);
  cuGraphInstantiateWithFlags(&executable, graph, 0);
  cuGraphLaunch(executable, one);
  cuGraphLaunch(executable, blocking);
}

SCENARIO(after_many_repeats) {
  for (int step = 0; step < 1500; ++step) {
    launch("step", one, {{device, 64, Use::write}});  // RACE
    usleep(step == 500 ? 100'000 : 0);
  }
  if (fixed) {
    order(one, two);
  }
  launch("save", two, {{device, 64, Use::read}});  // RACE
}

SCENARIO(hidden_by_the_same_value) {
  launch("produce", one, {{device, 64, Use::write}});  // RACE
  if (fixed) {
    order(one, two);
  }
  cuMemsetD8Async(at(device), 0, 64, one);
  cuMemsetD8Async(at(device), 0, 64, two);  // RACE
}

SCENARIO(beside_a_shared_counter) {
  launch("produce", one, {{device, 64, Use::write}, {device + 512, 4, Use::atomic}});  // RACE
  const char* source = fixed ? device + 64 : device;
  launch("consume", two, {{source, 64, Use::read}, {device + 512, 4, Use::atomic}});  // RACE
}

SCENARIO(two_lines_on_one_page) {
  cuMemcpyAsync(at(pinned), at(device), 256, one);
  sink = pinned[0];
  pinned[100] = 1;
}

SCENARIO(sweep_of_a_download) {
  for (int step = 0; step < 3; ++step) {
    cuMemcpyAsync(at(pinned), at(device), 256, one);
    for (std::size_t part = 0; part < 4; ++part) {
      sink = pinned[part];
      launch("step", two, {{device + 512, 64, Use::write}});
    }
  }
}

SCENARIO(wide_store) {
  cuMemcpyAsync(at(device), at(pinned + 4), 4, one);
  *reinterpret_cast<volatile long*>(pinned) = 1;
}

SCENARIO(read_that_was_under_way) {
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0);
  std::thread loader([&] { expect(read(ends[0], pinned, 4) == 4); });
  usleep(100'000);
  cuMemcpyAsync(at(device), at(pinned), 256, one);
  expect(write(ends[1], "abcd", 4) == 4);
  loader.join();
}

SCENARIO(semaphore_on_the_page) {
  auto* semaphore = reinterpret_cast<sem_t*>(neighbour);
  sem_init(semaphore, 0, 0);
  cuMemcpyAsync(at(pinned), at(device), 256, one);
  std::thread poster([&] { usleep(100'000), sem_post(semaphore); });
  sem_wait(semaphore);
  poster.join();
}

SCENARIO(flag_from_a_handler) {
  std::signal(SIGALRM, [](int /*number*/) { *static_cast<volatile char*>(pinned) = 1; });
  launch("spin", one, {{pinned, 4, Use::poll}}, true);
  raise(SIGALRM);
  cuCtxSynchronize();
}

SCENARIO(busy_neighbour) {
  std::atomic<bool> is_over = false;
  std::thread worker([&] {
    while (!is_over) {
      sink = *static_cast<volatile char*>(neighbour);
    }
  });
  for (int step = 0; step < 20'000; ++step) {
    cuMemcpyAsync(at(pinned), at(device), 256, one);
    cuStreamSynchronize(one);
  }
  is_over = true;
  worker.join();
}

SCENARIO(out_of_descriptors) {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_NOFILE, &none);
  missing_event();
}

SCENARIO(flag_from_a_kernel) {
  launch("wait", two, {{device + 512, 4, Use::poll}, {device, 64, Use::read}}, true);
  launch("produce", one, {{device, 64, Use::write}});
  usleep(700'000);  // The checker goes ahead of the kernel that waits.
  launch("tell", one, {{device + 512, 4, Use::signal}});
  cuCtxSynchronize();
}

SCENARIO(flag_for_the_host) {
  launch("answer", one, {{pinned, 64, Use::write}, {pinned + 128, 4, Use::signal}}, true);
  for (int look = 0; look < 30'000; ++look) {
    sink = *static_cast<volatile char*>(pinned + 128);
  }
  sink = pinned[0];
  cuCtxSynchronize();
}

sigjmp_buf recovery;

SCENARIO(own_handler_and_masks) {
  std::signal(SIGSEGV, [](int /*number*/) { siglongjmp(recovery, 1); });
  cuMemcpyAsync(at(pinned), at(device), 256, one);
  std::thread([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    neighbour[0] = 5;
  }).join();
  if (sigsetjmp(recovery, 1) == 0) {
    *const_cast<volatile char*>("constant") = 0;  // NOLINT(*-const-cast)
    expect(false);
  }
  int status = 0;
  if (fork() == 0) {
    _exit(write(open("/dev/zero", O_WRONLY), neighbour, 1) == 1 ? neighbour[0] : 0);
  }
  expect(wait(&status) > 0 && WEXITSTATUS(status) == 5);
}

SCENARIO(many_streams) {
  for (int step = 0; step < 3000; ++step) {
    CUstream stream = nullptr;
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    launch("step", stream, {{device, 64, Use::write}});
    cuStreamSynchronize(stream);
    cuStreamDestroy(stream);
  }
}

// These do not end well.
SCENARIO(crashes) { *const_cast<volatile char*>("constant") = 0; }  // NOLINT(*-const-cast)
SCENARIO(leaves_at_once) {
  missing_event();
  _exit(3);
}
SCENARIO(never_ends) {
  missing_event();
  sleep(60);
}
SCENARIO(is_killed) {
  launch("step", one, {{device, 64, Use::write}});
  usleep(300'000);
  raise(SIGKILL);
}
// NOLINTEND(bugprone-throwing-static-initialization, cert-err58-cpp)

}  // namespace

int main(int count, char** arguments) {
  fixed = count > 2;
  cuInit(0);
  cuStreamCreate(&one, CU_STREAM_NON_BLOCKING);
  cuStreamCreate(&two, CU_STREAM_NON_BLOCKING);
  cuStreamCreate(&blocking, CU_STREAM_DEFAULT);
  cuEventCreate(&event, 0);
  cuMemAlloc(reinterpret_cast<CUdeviceptr*>(&device), std::size_t{1} << 20U);
  cuMemHostAlloc(reinterpret_cast<void**>(&pinned), 256, 0);
  cuMemHostAlloc(reinterpret_cast<void**>(&neighbour), 256, 0);
  scenarios[arguments[1]]();
  std::puts("ok");
}
