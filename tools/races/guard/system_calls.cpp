// A system call on a protected page would fail with EFAULT. So a call that passes a buffer holds
// its pages open, and one that leaves the buffer with the kernel ends the protecting.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "next.hpp"

namespace {

using synclab::races::Arguments;
using synclab::races::hooks;
using synclab::races::Next;

// How a call's arguments name its buffers.
enum class Shape : std::uint8_t { bytes, items, checked_items, text, vector, message, messages };

// NOLINTBEGIN(performance-no-int-to-ptr): the arguments are passed on as words.
void* hold_vector(void* held, const iovec* parts, std::size_t count, bool writes) {
  for (std::size_t index = 0; parts != nullptr && count <= UIO_MAXIOV && index < count; ++index) {
    held = hooks.load()->hold(held, parts[index].iov_base, parts[index].iov_len, writes);
  }
  return held;
}

void* hold(Shape shape, const std::size_t* given, bool writes) {
  const auto* first = reinterpret_cast<const char*>(given[0]);
  if (first == nullptr) {
    return nullptr;
  }
  if (shape == Shape::vector) {
    return hold_vector(nullptr, reinterpret_cast<const iovec*>(first),
                       static_cast<unsigned>(given[1]), writes);
  }
  if (shape == Shape::message || shape == Shape::messages) {
    const unsigned count = shape == Shape::message ? 1 : static_cast<unsigned>(given[1]);
    void* held = nullptr;
    for (unsigned index = 0; index < count && index < UIO_MAXIOV; ++index) {
      const auto* message = reinterpret_cast<const msghdr*>(first + index * sizeof(mmsghdr));
      held = hold_vector(held, message->msg_iov, message->msg_iovlen, writes);
    }
    return held;
  }
  const std::size_t bytes = shape == Shape::text    ? std::strlen(first)
                            : shape == Shape::bytes ? given[1]
                            : shape == Shape::items ? given[1] * given[2]
                                                    : given[2] * given[3];
  return hooks.load()->hold(nullptr, first, bytes, writes);
}
// NOLINTEND(performance-no-int-to-ptr)

template <typename Call>
long holding(Call& next, const Arguments& given, Shape shape, std::size_t first, bool writes) {
  void* held = hooks != nullptr ? hold(shape, &given[first], writes) : nullptr;
  const long result = next(given);
  if (held != nullptr) {
    const int error = errno;
    hooks.load()->release(held);
    errno = error;
  }
  return result;
}

// Which buffers these calls use cannot be told. The first kind uses them after it has returned, or
// may not be made twice. The second has done nothing if it fails, and so gets another try.
enum class Opens : std::uint8_t { beforehand, on_failure };

template <typename Call>
long opening_all(Call& next, const Arguments& given, Opens when) {
  if (when == Opens::beforehand && hooks != nullptr) {
    hooks.load()->stop_watching(true);
  }
  long result = next(given);
  // Another thread may have opened the page meanwhile, and then protect it again.
  for (int tries = 0; when == Opens::on_failure && tries < 3; ++tries) {
    if (static_cast<int>(result) != -1 || errno != EFAULT || hooks == nullptr) {
      break;
    }
    hooks.load()->stop_watching(false);
    result = next(given);
  }
  return result;
}

}  // namespace

#pragma GCC visibility push(default)

#define SYNCLAB_WITH_BUFFER(name, shape, first, writes) \
  SYNCLAB_WRAP(name, holding, Shape::shape, first, writes)
#define SYNCLAB_BOTH_WAYS(fills, takes, shape, first) \
  SYNCLAB_WITH_BUFFER(fills, shape, first, true) SYNCLAB_WITH_BUFFER(takes, shape, first, false)

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the C library's names.
SYNCLAB_BOTH_WAYS(read, write, bytes, 1)
SYNCLAB_BOTH_WAYS(pread, pwrite, bytes, 1)
SYNCLAB_BOTH_WAYS(pread64, pwrite64, bytes, 1)
SYNCLAB_BOTH_WAYS(recv, send, bytes, 1)
SYNCLAB_BOTH_WAYS(recvfrom, sendto, bytes, 1)
SYNCLAB_BOTH_WAYS(readv, writev, vector, 1)
SYNCLAB_BOTH_WAYS(preadv, pwritev, vector, 1)
SYNCLAB_BOTH_WAYS(preadv64, pwritev64, vector, 1)
SYNCLAB_BOTH_WAYS(preadv2, pwritev2, vector, 1)
SYNCLAB_BOTH_WAYS(preadv64v2, pwritev64v2, vector, 1)
SYNCLAB_BOTH_WAYS(process_vm_readv, process_vm_writev, vector, 1)
SYNCLAB_BOTH_WAYS(recvmsg, sendmsg, message, 1)
SYNCLAB_BOTH_WAYS(recvmmsg, sendmmsg, messages, 1)
SYNCLAB_BOTH_WAYS(fread, fwrite, items, 0)
SYNCLAB_BOTH_WAYS(fread_unlocked, fwrite_unlocked, items, 0)
SYNCLAB_WITH_BUFFER(__read_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__pread_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__pread64_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__recv_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__recvfrom_chk, bytes, 1, true)
SYNCLAB_WITH_BUFFER(__fread_chk, checked_items, 0, true)
SYNCLAB_WITH_BUFFER(__fread_unlocked_chk, checked_items, 0, true)
SYNCLAB_WITH_BUFFER(getrandom, bytes, 0, true)
SYNCLAB_WITH_BUFFER(fputs, text, 0, false)
SYNCLAB_WITH_BUFFER(puts, text, 0, false)
SYNCLAB_WITH_BUFFER(mq_receive, bytes, 1, true)
SYNCLAB_WITH_BUFFER(mq_timedreceive, bytes, 1, true)
// clang-format off
#define SYNCLAB_OPENS(name) SYNCLAB_WRAP(name, opening_all, Opens::beforehand)
SYNCLAB_OPENS(aio_read) SYNCLAB_OPENS(aio_read64) SYNCLAB_OPENS(aio_write)
SYNCLAB_OPENS(aio_write64) SYNCLAB_OPENS(vmsplice)
#define SYNCLAB_RETRIES(name) SYNCLAB_WRAP(name, opening_all, Opens::on_failure)
SYNCLAB_RETRIES(ioctl) SYNCLAB_RETRIES(mq_send) SYNCLAB_RETRIES(mq_timedsend)
SYNCLAB_RETRIES(open) SYNCLAB_RETRIES(open64) SYNCLAB_RETRIES(readlink) SYNCLAB_RETRIES(pipe)
SYNCLAB_RETRIES(stat) SYNCLAB_RETRIES(stat64) SYNCLAB_RETRIES(fstat) SYNCLAB_RETRIES(fstat64)
SYNCLAB_RETRIES(poll) SYNCLAB_RETRIES(getsockopt) SYNCLAB_RETRIES(setsockopt)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#ifdef __x86_64__
SYNCLAB_WRAP_VERSION(lio_listio, "GLIBC_2.4", opening_all, Opens::beforehand)
SYNCLAB_WRAP_VERSION(lio_listio64, "GLIBC_2.4", opening_all, Opens::beforehand)

// It makes the call itself: allocators use this function while they start, and dlsym may allocate.
long guarded_syscall(long, std::size_t, std::size_t, std::size_t, std::size_t, std::size_t,
                     std::size_t) __asm__("syscall");
// clang-format on
long guarded_syscall(long number, std::size_t a, std::size_t b, std::size_t c, std::size_t d,
                     std::size_t e, std::size_t f) {
  const auto next = [number](const Arguments& words) {
    long result = number;
    __asm__ volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
                     : "+a"(result)
                     : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words[3]), "r"(words[4]),
                       "r"(words[5])
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
    if (result < 0 && result > -4096) {
      errno = static_cast<int>(-result);
      return -1L;
    }
    return result;
  };
  const Arguments given{a, b, c, d, e, f};
  const auto with = [&](Shape shape, bool writes) {
    return holding(next, given, shape, 1, writes);
  };
  // clang-format off
  switch (number) {
    case SYS_read: case SYS_pread64: case SYS_recvfrom: return with(Shape::bytes, true);
    case SYS_write: case SYS_pwrite64: case SYS_sendto: return with(Shape::bytes, false);
    case SYS_readv: case SYS_preadv: case SYS_preadv2: return with(Shape::vector, true);
    case SYS_writev: case SYS_pwritev: case SYS_pwritev2: return with(Shape::vector, false);
    case SYS_recvmsg: case SYS_sendmsg: return with(Shape::message, number == SYS_recvmsg);
    case SYS_recvmmsg: case SYS_sendmmsg: return with(Shape::messages, number == SYS_recvmmsg);
    case SYS_getrandom: return holding(next, given, Shape::bytes, 0, true);
    case SYS_io_submit: case SYS_vmsplice: case SYS_mq_timedreceive: case SYS_msgrcv:
    case 426: case 427:  // io_uring_enter and io_uring_register, which older headers lack.
      return opening_all(next, given, Opens::beforehand);
    default: return opening_all(next, given, Opens::on_failure);
  }
  // clang-format on
}
#endif

#pragma GCC visibility pop
