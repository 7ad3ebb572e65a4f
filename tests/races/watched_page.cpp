#include "watched_page.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "stand_in.hpp"

void start_cuda() {
  cuInit(0);
  cuMemHostAlloc(reinterpret_cast<void**>(&rest), 2048, 0);
  rest += 64;
}

void download() {
  CUstream stream = nullptr;
  CUdeviceptr device = 0;
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  cuMemAlloc(&device, 64);
  cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(rest - 64), device, 64, stream);
}

int main(int /*count*/, char** arguments) {
  const std::string name = arguments[1];
  alarm(60);
  if (name.rfind("before_cuda", 0) != 0) {
    start_cuda();
  }
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data());
  return write(ends[1], "abcd", 4) == 4 && ways.at(name)() ? 0 : 9;
}
