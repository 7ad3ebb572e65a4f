// A driver for the tests of how libraries are laid out. A wait lasts until its thread has slept 20
// times or has spun for a long time, and says which, however busy the machine is.
// With NO_YIELD, its waits do not use sched_yield. With NO_IMPORT, nothing does.
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { kYield = 2, kBlocking = 4 };
static unsigned mode;

static long sleeps(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

int cuInit(unsigned flags) { return flags; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuCtxGetCurrent(void** context) { return *context = &mode, 0; }
int cuCtxGetDevice(int* device) { return *device = 0; }
int cuCtxGetFlags(unsigned* flags) { return *flags = mode, 0; }
int cuCtxSetFlags(unsigned flags) { return mode = flags, 0; }
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) { return mode = flags, device; }
int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  return *flags = mode, *active = 1, device;
}

int cuCtxSynchronize(void) {
  if (mode == kBlocking) {
    return puts("blocks"), 0;
  }
  const long last_sleep = sleeps() + 20;
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end && sleeps() < last_sleep;) {
#if !defined(NO_YIELD) && !defined(NO_IMPORT)
    if (mode == kYield) {
      sched_yield();
    }
#endif
  }
  return puts(sleeps() >= last_sleep ? "sleeps" : "spins"), 0;
}

#ifndef NO_IMPORT
int cuModuleUnload(void) { return sched_yield(); }
#endif

int cuGetProcAddress(const char* name, void** found, int version, unsigned long flags) {
  *found = strcmp(name, "cuInit") == 0             ? (void*)cuInit
           : strcmp(name, "cuCtxSynchronize") == 0 ? (void*)cuCtxSynchronize
                                                   : (void*)cuDevicePrimaryCtxSetFlags_v2;
  return 0;
}
