// System calls, however they are made.
#include <aio.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <future>
#include <thread>

#include "watched_page.hpp"

namespace {

// As liburing and Go do it, with no help from the C library.
long own_call(long number, long first, const void* second, long third, long fourth = 0) {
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

bool reads() { return own_call(SYS_read, ends[0], rest, 4) == 4 && rest[3] == 'd'; }

bool reads_twice() { return reads() ? reads() : false; }

bool ends_well(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// NOLINTBEGIN(bugprone-throwing-static-initialization, cert-err58-cpp)
WAY(by_assembly) { return download(), reads(); }

WAY(by_syscall) { return download(), syscall(SYS_read, ends[0], rest, 4) == 4; }

WAY(by_getcwd) { return download(), getcwd(rest, 1000) != nullptr; }

WAY(by_ioctl) { return download(), ioctl(ends[0], FIONREAD, rest) == 0 && rest[0] == 4; }

WAY(by_fstat) { return download(), fstat(ends[0], reinterpret_cast<struct stat*>(rest)) == 0; }

WAY(by_a_streams_buffer) {
  static FILE* stream = fdopen(ends[0], "r");
  return stream != nullptr && setvbuf(stream, rest, _IOFBF, 1000) == 0 &&
         (download(), getc(stream) == 'a');
}

WAY(by_wait) {  // It cannot be made twice.
  const pid_t child = fork();
  if (child == 0) {
    _exit(5);
  }
  auto* status = reinterpret_cast<int*>(rest);
  return download(), waitpid(child, status, 0) == child && WEXITSTATUS(*status) == 5;
}

WAY(by_a_sleep) {
  const auto* briefly = new (rest) timespec{0, 1};
  return download(), nanosleep(briefly, nullptr) == 0;
}

WAY(by_mlock) { return download(), mlock(rest, 4) == 0; }

WAY(by_mprotect) {  // The protection that it sets stays.
  download();
  const bool is_set = mprotect(rest - 64, 4096, PROT_READ) == 0;
  usleep(100'000);
  return is_set && own_call(SYS_read, ends[0], rest, 4) == -EFAULT;
}

WAY(by_a_read_that_waits) {  // The page is open meanwhile.
  download();
  auto both = std::async(std::launch::async, reads_twice);
  usleep(300'000);
  return write(ends[1], "abcd", 4) == 4 && both.get();
}

WAY(by_a_read_that_never_ends) {
  download();
  std::thread(reads_twice).detach();
  return usleep(300'000) == 0;
}

#ifdef __x86_64__
WAY(with_the_flags_kept) {
  download();
  long number = SYS_getppid;
  bool carries = false;
  __asm__ volatile("stc; syscall" : "+a"(number), "=@ccc"(carries) : : "rcx", "r11");
  return carries && number == getppid();
}
#endif

WAY(by_two_threads) {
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

WAY(by_messages) {  // The headers are on the page too.
  auto* parts = new (rest + 64) std::array<iovec, 2>{{{ends.data(), 0}, {rest, 4}}};
  auto* messages = new (rest + 128) std::array<mmsghdr, 2>{};
  for (std::size_t index = 0; index < 2; ++index) {
    (*messages)[index].msg_hdr.msg_iov = &(*parts)[index];
    (*messages)[index].msg_hdr.msg_iovlen = 1;
  }
  download();
  return write(ends[1], "abcd", 4) == 4 && recvmmsg(ends[0], messages->data(), 2, 0, nullptr) == 2;
}

WAY(by_a_childs_arguments) {
  std::array<char*, 2> arguments{static_cast<char*>(std::memcpy(rest, "true", 5)), nullptr};
  pid_t child = 0;
  download();
  return posix_spawnp(&child, rest, nullptr, nullptr, arguments.data(), environ) == 0 &&
         ends_well(child);
}

WAY(by_another_process) {  // As MPI does.
  std::memcpy(rest, "sent", 5);
  prctl(PR_SET_PTRACER, getpid());
  download();
  const pid_t child = fork();
  if (child == 0) {
    std::array<char, 4> got{};
    const iovec here{got.data(), 4};
    const iovec there{rest, 4};
    const bool has_it = process_vm_readv(getppid(), &here, 1, &there, 1, 0) == 4;
    _exit(has_it && got[3] == 't' ? 0 : errno == EFAULT ? 1 : kNotHere);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status) == kNotHere ? (_exit(kNotHere), false) : status == 0;
}

WAY(after_failures) {  // None is about pinned memory, so the watching goes on.
  const bool have_failed = syscall(SYS_io_uring_setup, 0, nullptr) < 0 &&
                           own_call(SYS_ioctl, ends[0], nullptr, 0) < 0 &&
                           own_call(SYS_readv, ends[0], nullptr, 1) == -EFAULT &&
                           syscall(SYS_rt_sigaction, SIGUSR1, 8, nullptr, 8) < 0 && errno == EFAULT;
  return have_failed && by_assembly();
}

WAY(by_posix_aio) {
  download();
  aiocb request{};
  request.aio_fildes = ends[0];
  request.aio_buf = rest;
  request.aio_nbytes = 4;
  const aiocb* all = &request;
  return aio_read(&request) == 0 && aio_suspend(&all, 1, nullptr) == 0 && aio_return(&request) == 4;
}

WAY(by_kernels_aio) {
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
  return syscall(SYS_io_submit, context, 1, &all) == 1 &&
         syscall(SYS_io_getevents, context, 1, 1, &done, nullptr) == 1 && done.res == 4;
}

WAY(by_io_uring) {
  download();
  io_uring_params options{};
  const long ring = own_call(SYS_io_uring_setup, 1, &options, 0);
  if (ring < 0) {
    _exit(kNotHere);
  }
  const iovec buffer{rest, 4};
  static_assert(IORING_REGISTER_BUFFERS == 0);
  return own_call(SYS_io_uring_register, ring, nullptr, reinterpret_cast<long>(&buffer), 1) == 0;
}

WAY(in_a_sandbox) {  // It ends a program that calls prctl, as a new thread would for the guard.
  // NOLINTBEGIN(bugprone-signed-bitwise): the system's macros.
  std::array<sock_filter, 4> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  // NOLINTEND(bugprone-signed-bitwise)
  const sock_fprog filter{rules.size(), rules.data()};
  download();
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0 &&
         std::async(std::launch::async, reads).get();
}

WAY(before_cuda_a_thread) {
  std::promise<void> started;
  auto read = std::async(std::launch::async, [&] { return started.get_future().wait(), reads(); });
  start_cuda();
  download();
  started.set_value();
  return read.get();
}

WAY(before_cuda_a_thread_and_a_fork) {
  std::thread([] {}).join();
  const pid_t child = fork();
  return child == 0 ? (start_cuda(), by_assembly()) : ends_well(child);
}

WAY(before_cuda_a_thread_of_the_c_librarys) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  timer_t timer = nullptr;
  return timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && (start_cuda(), by_assembly());
}
// NOLINTEND(bugprone-throwing-static-initialization, cert-err58-cpp)

}  // namespace
