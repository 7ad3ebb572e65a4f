#pragma once

#include <gtest/gtest.h>
#include <poll.h>

#include "common/device.hpp"
#include "common/lab.hpp"

namespace lab {

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      open_gpu();
    } catch (const NoGpu& reason) {
      GTEST_SKIP() << "no usable GPU: " << reason.what();
    }
  }
};

inline bool readable(int fd, int timeout_ms) {
  pollfd watched{.fd = fd, .events = POLLIN, .revents = 0};
  return poll(&watched, 1, timeout_ms) == 1;
}

}  // namespace lab
