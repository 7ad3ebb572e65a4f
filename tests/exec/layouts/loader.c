// A libcuda.so.1 that only passes each call on to the library at BEHIND, as on WSL2. It opens that
// with the flags OPEN, at the first call.
#define _GNU_SOURCE
#include <dlfcn.h>

#define PASS_ON(name)                                                         \
  int name(long a, long b, long c, long d) {                                  \
    int (*real)(long, long, long, long) = dlsym(dlopen(BEHIND, OPEN), #name); \
    return real(a, b, c, d);                                                  \
  }

PASS_ON(cuInit)
PASS_ON(cuDeviceGetCount)
PASS_ON(cuCtxGetCurrent)
PASS_ON(cuCtxGetDevice)
PASS_ON(cuCtxGetFlags)
PASS_ON(cuCtxSetFlags)
PASS_ON(cuDevicePrimaryCtxSetFlags_v2)
PASS_ON(cuDevicePrimaryCtxGetState)
PASS_ON(cuCtxSynchronize)
PASS_ON(cuGetProcAddress)
