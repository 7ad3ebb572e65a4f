// Right programs for the stand-in: `host_calls NAME`. Each uses the rest of a pinned page while a
// download to its first bytes is pending. Its status is 0 if that went as it would unwatched.
#include <aio.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <future>
#include <map>
#include <string>

#include "stand_in.hpp"

namespace {

constexpr int kNotHere = 77;

char* rest = nullptr;
std::array<int, 2> ends;  // Four bytes wait at the first.
std::atomic<bool> was_called;

void download() {
  CUstream stream = nullptr;
  CUdeviceptr device = 0;
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  cuMemAlloc(&device, 64);
  cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(rest - 64), device, 64, stream);
}

void touch() {
  *static_cast<volatile char*>(rest) = 'a';
  was_called = true;
}

bool by_syscall() { return download(), syscall(SYS_read, ends[0], rest, 4) == 4; }

bool by_another_syscall() { return download(), syscall(SYS_getcwd, rest, 1000) > 0; }

bool by_ioctl() { return download(), ioctl(ends[0], FIONREAD, rest) == 0 && rest[0] == 4; }

bool by_two_threads() {
  download();
  std::atomic<int> ready = 0;
  const auto asks = [&](int which) {
    for (++ready; ready < 2;) {
    }
    return ioctl(ends[0], FIONREAD, rest + which * sizeof(int)) == 0;
  };
  auto other = std::async(std::launch::async, asks, 1);
  return asks(0) && other.get();
}

bool by_fstat() { return download(), fstat(ends[0], reinterpret_cast<struct stat*>(rest)) == 0; }

// Neither is about pinned memory, so the watching goes on.
bool after_failures() {
  const bool have_failed = syscall(SYS_io_uring_setup, 0, nullptr) < 0 &&
                           ioctl(ends[0], FIONREAD, nullptr) < 0 && errno == EFAULT;
  return have_failed && by_syscall();
}

bool by_messages() {
  download();
  std::array<iovec, 2> parts{{{ends.data(), 0}, {rest, 4}}};
  std::array<mmsghdr, 2> messages{};
  for (std::size_t index = 0; index < 2; ++index) {
    messages[index].msg_hdr.msg_iov = &parts[index];
    messages[index].msg_hdr.msg_iovlen = 1;
  }
  return write(ends[1], "abcd", 4) == 4 && recvmmsg(ends[0], messages.data(), 2, 0, nullptr) == 2;
}

bool by_posix_aio() {
  download();
  aiocb request{};
  request.aio_fildes = ends[0];
  request.aio_buf = rest;
  request.aio_nbytes = 4;
  const aiocb* all = &request;
  const timespec deadline{20, 0};
  return aio_read(&request) == 0 && aio_suspend(&all, 1, &deadline) == 0 &&
         aio_return(&request) == 4;
}

bool by_kernels_aio() {
  aio_context_t context = 0;
  if (syscall(SYS_io_setup, 1, &context) != 0) {
    _exit(kNotHere);
  }
  download();
  iocb request{};
  request.aio_fildes = open("/proc/self/exe", O_RDONLY);
  request.aio_buf = reinterpret_cast<std::uintptr_t>(rest);
  request.aio_nbytes = 4;
  iocb* all = &request;
  io_event done{};
  timespec deadline{20, 0};
  return syscall(SYS_io_submit, context, 1, &all) == 1 &&
         syscall(SYS_io_getevents, context, 1, 1, &done, &deadline) == 1 && done.res == 4;
}

// As liburing does it, with no help from the C library.
long own_call(long number, long first, long second, const void* third, long fourth) {
#ifdef __x86_64__
  __asm__ volatile("mov %4, %%r10; syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third), "r"(fourth)
                   : "rcx", "r10", "r11", "memory");
  return number;
#else
  return syscall(number, first, second, third, fourth);
#endif
}

bool by_io_uring() {
  io_uring_params options{};
  const long ring = own_call(SYS_io_uring_setup, 1, reinterpret_cast<long>(&options), nullptr, 0);
  if (ring < 0) {
    _exit(kNotHere);
  }
  download();
  const iovec buffer{rest, 4};
  return own_call(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1) == 0;
}

bool in_a_timers_thread() {
  download();
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_value.sival_int = 7;
  event.sigev_notify_function = [](sigval value) { value.sival_int == 7 ? touch() : std::abort(); };
  timer_t timer = nullptr;
  const itimerspec soon{{0, 0}, {0, 1}};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &soon, nullptr);
  for (int look = 0; look < 20'000 && !was_called; ++look) {
    usleep(1000);
  }
  return was_called;
}

bool while_suspended() {
  download();
  std::signal(SIGUSR1, [](int /*number*/) { touch(); });
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  raise(SIGUSR1);
  sigdelset(&all, SIGUSR1);
  sigsuspend(&all);  // NOLINT(concurrency-mt-unsafe): the signal is this thread's.
  return was_called;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, bool (*)()> ways{
      {"threads", by_two_threads},    {"fstat", by_fstat},
      {"failures", after_failures},   {"syscall", by_syscall},
      {"getcwd", by_another_syscall}, {"ioctl", by_ioctl},
      {"recvmmsg", by_messages},      {"aio_read", by_posix_aio},
      {"io_submit", by_kernels_aio},  {"io_uring", by_io_uring},
      {"timer", in_a_timers_thread},  {"sigsuspend", while_suspended}};
  cuInit(0);
  cuMemHostAlloc(reinterpret_cast<void**>(&rest), 2048, 0);
  rest += 64;
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data());
  return write(ends[1], "abcd", 4) == 4 && ways.at(arguments[1])() ? 0 : 9;
}
