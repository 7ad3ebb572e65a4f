// Which memory a system call uses. A call that is not named here has done nothing if it fails with
// EFAULT, so it is made again with every page open.
#ifdef __x86_64__
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

#include "stubs.hpp"

namespace synclab::races {
namespace {

constexpr Word kPage = 4096;
constexpr int kPopulateRead = 22, kPopulateWrite = 23;  // Older headers lack them.

// How the arguments name the data. A range is the first two, and the others begin at the second.
enum class Shape : std::uint8_t { none, range, bytes, vector, message, messages };

struct Known {
  long number;
  Shape shape;
  KernelUse use;
  unsigned results;  // A bit for each other argument that the call writes to once it has acted.
};

constexpr Known fills(long number, Shape shape, unsigned results = 0) {
  return {number, shape, KernelUse::writes, results};
}

constexpr Known takes(long number, Shape shape) { return {number, shape, KernelUse::reads, 0}; }

constexpr Known covers(long number, KernelUse use) { return {number, Shape::range, use, 0}; }

template <typename... Indices>
constexpr unsigned bits(Indices... indices) {
  return ((1U << static_cast<unsigned>(indices)) | ...);
}

template <typename... Indices>
constexpr Known answers(long number, Indices... indices) {
  return fills(number, Shape::none, bits(indices...));
}

// clang-format off
constexpr std::array kKnown{
    fills(SYS_read, Shape::bytes),           takes(SYS_write, Shape::bytes),
    fills(SYS_pread64, Shape::bytes),        takes(SYS_pwrite64, Shape::bytes),
    fills(SYS_readv, Shape::vector),         takes(SYS_writev, Shape::vector),
    fills(SYS_preadv, Shape::vector),        takes(SYS_pwritev, Shape::vector),
    fills(SYS_preadv2, Shape::vector),       takes(SYS_pwritev2, Shape::vector),
    fills(SYS_recvmsg, Shape::message),      takes(SYS_sendmsg, Shape::message),
    fills(SYS_recvfrom, Shape::bytes, bits(4, 5)),     takes(SYS_sendto, Shape::bytes),
    fills(SYS_recvmmsg, Shape::messages, bits(4)),     takes(SYS_sendmmsg, Shape::messages),
    fills(SYS_mq_timedreceive, Shape::bytes, bits(3, 4)), takes(SYS_mq_timedsend, Shape::bytes),
    fills(SYS_process_vm_readv, Shape::vector),        takes(SYS_process_vm_writev, Shape::vector),
    fills(SYS_getdents, Shape::bytes),       fills(SYS_getdents64, Shape::bytes),
    covers(SYS_getrandom, KernelUse::writes), fills(SYS_syslog, Shape::bytes),
    answers(SYS_ioctl, 2),                   answers(SYS_msgrcv, 1),
    answers(SYS_wait4, 1, 3),                answers(SYS_waitid, 2, 4),
    answers(SYS_accept, 1, 2),               answers(SYS_accept4, 1, 2),
    answers(SYS_getsockopt, 3, 4),           answers(SYS_sendfile, 2),
    answers(SYS_splice, 1, 3),               answers(SYS_copy_file_range, 1, 3),
    answers(SYS_nanosleep, 1),               answers(SYS_clock_nanosleep, 3),
    answers(SYS_poll, 0),                    answers(SYS_ppoll, 0, 2),
    answers(SYS_select, 1, 2, 3, 4),         answers(SYS_pselect6, 1, 2, 3, 4),
    answers(SYS_epoll_wait, 1),              answers(SYS_epoll_pwait, 1),
    answers(kEpollPwait2, 1),                answers(SYS_rt_sigtimedwait, 1),
    answers(SYS_rt_sigaction, 1, 2),         answers(SYS_rt_sigprocmask, 1, 2),
    answers(SYS_sigaltstack, 1),             answers(SYS_prlimit64, 3),
    answers(SYS_setitimer, 2),               answers(SYS_timer_settime, 3),
    answers(SYS_timerfd_settime, 3),         answers(SYS_mq_getsetattr, 2),
    // These give another error than EFAULT, or would undo the protection.
    covers(SYS_mlock, KernelUse::unknown),   covers(SYS_mlock2, KernelUse::unknown),
    covers(SYS_madvise, KernelUse::unknown), covers(SYS_mprotect, KernelUse::protects),
    covers(SYS_pkey_mprotect, KernelUse::protects)};
// clang-format on

class Holder {
 public:
  explicit Holder(const Hooks& attached) : hooks_(attached) {}
  [[nodiscard]] void* pages() const { return pages_; }

  void bytes(Word begin, Word size, KernelUse use) {
    pages_ = hooks_.hold(pages_, begin, size, use);
  }

  void vector(Word parts, Word count, KernelUse use) {
    if (count <= UIO_MAXIOV && list(parts, count * sizeof(iovec), KernelUse::reads)) {
      std::for_each_n(at<iovec>(parts), count, [&](const iovec& part) {
        bytes(address_of(part.iov_base), part.iov_len, use);
      });
    }
  }

  void message(Word header, Word size, KernelUse use) {
    if (list(header, size, use)) {
      const msghdr& message = *at<msghdr>(header);
      bytes(address_of(message.msg_name), message.msg_namelen, use);
      bytes(address_of(message.msg_control), message.msg_controllen, use);
      vector(address_of(message.msg_iov), message.msg_iovlen, use);
    }
  }

 private:
  bool list(Word begin, Word size, KernelUse use) {
    bytes(begin, size, use);
    return is_readable(begin, size);
  }

  const Hooks& hooks_;
  void* pages_ = nullptr;
};

const Known* find(long number) {
  const auto* found = std::find_if(kKnown.begin(), kKnown.end(),
                                   [&](const Known& known) { return known.number == number; });
  return found != kKnown.end() ? found : nullptr;
}

}  // namespace

void* hold_buffers(const SystemCall& call) {
  const Hooks* attached = hooks;
  const Known* known = attached != nullptr ? find(call.number) : nullptr;
  const auto advice = static_cast<int>(call.arguments[2]);
  if (known == nullptr ||
      (call.number == SYS_madvise && advice != kPopulateRead && advice != kPopulateWrite)) {
    return nullptr;
  }
  Holder holder(*attached);
  const Word data = call.arguments[1];
  const Word size = call.arguments[2];
  if (known->shape == Shape::range) {
    holder.bytes(call.arguments[0], call.arguments[1], known->use);
  } else if (known->shape == Shape::bytes) {
    holder.bytes(data, size, known->use);
  } else if (known->shape == Shape::vector) {
    holder.vector(data, static_cast<unsigned>(size), known->use);
  } else if (known->shape == Shape::message) {
    holder.message(data, sizeof(msghdr), known->use);
  } else if (known->shape == Shape::messages) {
    for (unsigned index = 0; index < std::min<unsigned>(size, UIO_MAXIOV); ++index) {
      holder.message(data + index * sizeof(mmsghdr), sizeof(mmsghdr), known->use);
    }
  }
  for (unsigned index = 0; index < call.arguments.size(); ++index) {
    if ((known->results & bits(index)) != 0) {
      holder.bytes(call.arguments[index], 1, KernelUse::unknown);
    }
  }
  return holder.pages();
}

void* hold_everything(void* held) {
  const Hooks* attached = hooks;
  return attached != nullptr ? attached->hold(held, 0, ~Word{0}, KernelUse::unknown) : nullptr;
}

// Their results were held, so what failed is an input, or memory that an input points to.
bool may_repeat(long number) {
  const Known* known = find(number);
  return known == nullptr || known->use == KernelUse::reads || known->shape == Shape::none;
}

// It asks for an invalid change of the signal mask. The kernel reads the mask before it refuses.
bool is_readable(Word begin, Word bytes) {
  for (Word page = begin / kPage * kPage; page < begin + bytes; page += kPage) {
    if (page == 0 || synclab_kernel(SYS_rt_sigprocmask, ~Word{0}, page, 0, 8) == -EFAULT) {
      return false;
    }
  }
  return begin + bytes >= begin;
}

}  // namespace synclab::races
#endif
