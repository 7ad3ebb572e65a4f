// Uses the driver, as a program or as a library: run(FLAGS) sets those flags unless they are zero,
// and waits twice. It links the driver if LINKED, and otherwise opens it with the flags OPEN.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#ifdef LINKED
int cuInit(unsigned flags);
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags);
int cuCtxSynchronize(void);
static void start(void) { cuInit(0); }
#else
// Exported, as by many libraries that load the driver by themselves.
int (*cuInit)(unsigned flags);
int (*cuDevicePrimaryCtxSetFlags_v2)(int device, unsigned flags);
int (*cuCtxSynchronize)(void);

static void* find(const char* name) {
  void* driver = dlopen("libcuda.so.1", OPEN);
#ifdef AS_THE_RUNTIME
  int (*get_address)(const char*, void**, int, unsigned long) = dlsym(driver, "cuGetProcAddress");
  void* found = NULL;
  get_address(name, &found, 12000, 0);
  return found;
#else
  return dlsym(driver, name);
#endif
}

static void start(void) {
  cuInit = find("cuInit");
  cuDevicePrimaryCtxSetFlags_v2 = find("cuDevicePrimaryCtxSetFlags_v2");
  cuCtxSynchronize = find("cuCtxSynchronize");
  cuInit(0);
}
#endif

#ifdef IN_CONSTRUCTOR
__attribute__((constructor)) static void start_early(void) { start(); }
#endif

int run(unsigned flags) {
#ifndef IN_CONSTRUCTOR
  start();
#endif
  if (flags != 0) {
    cuDevicePrimaryCtxSetFlags_v2(0, flags);
  }
  return cuCtxSynchronize() + cuCtxSynchronize();
}

int main(int argc, char** argv) { return run(atoi(argv[argc - 1])); }
