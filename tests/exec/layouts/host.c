// host LIBRARY OPEN FLAGS: opens a build of user.c with the flags OPEN, and calls its run(FLAGS).
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int (*run)(unsigned flags) = dlsym(dlopen(argv[1], atoi(argv[2])), "run");
  return run(atoi(argv[argc - 1]));
}
