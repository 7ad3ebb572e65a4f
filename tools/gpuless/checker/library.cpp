// The C library is not instrumented, so its accesses to the user's memory are declared here.
// link.flags sends the program's calls to these.
// NOLINTBEGIN(bugprone-reserved-identifier)
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "hooks.hpp"

using namespace gpuless;

namespace {

// What is written to any pipe or socket comes before what is then read from any.
const char kDescriptors = 0;

}  // namespace

#define READS(at, length) watch(at, length, Use::read, GPULESS_CALLER)
#define WRITES(at, length) watch(at, length, Use::write, GPULESS_CALLER)
#define WRAP(Result, name, ...)      \
  Result __real_##name(__VA_ARGS__); \
  Result __wrap_##name(__VA_ARGS__)

extern "C" {

WRAP(void*, memcpy, void* to, const void* from, std::size_t length) {
  READS(from, length);
  WRITES(to, length);
  return __real_memcpy(to, from, length);
}

WRAP(void*, memmove, void* to, const void* from, std::size_t length) {
  READS(from, length);
  WRITES(to, length);
  return __real_memmove(to, from, length);
}

WRAP(void*, memset, void* to, int value, std::size_t length) {
  WRITES(to, length);
  return __real_memset(to, value, length);
}

WRAP(int, memcmp, const void* one, const void* other, std::size_t length) {
  READS(one, length);
  READS(other, length);
  return __real_memcmp(one, other, length);
}

WRAP(std::size_t, strlen, const char* text) {
  const std::size_t length = __real_strlen(text);
  READS(text, length + 1);
  return length;
}

WRAP(int, strcmp, const char* one, const char* other) {
  READS(one, 1);
  READS(other, 1);
  return __real_strcmp(one, other);
}

WRAP(char*, strcpy, char* to, const char* from) {
  const std::size_t length = __real_strlen(from) + 1;
  READS(from, length);
  WRITES(to, length);
  return __real_strcpy(to, from);
}

WRAP(int, puts, const char* text) {
  READS(text, __real_strlen(text) + 1);
  return __real_puts(text);
}

WRAP(std::size_t, fwrite, const void* from, std::size_t size, std::size_t count, std::FILE* file) {
  READS(from, size * count);
  return __real_fwrite(from, size, count, file);
}

WRAP(std::size_t, fread, void* to, std::size_t size, std::size_t count, std::FILE* file) {
  WRITES(to, size * count);
  return __real_fread(to, size, count, file);
}

// An ostream's << for text, std::ostream::write and std::istream::read.
WRAP(void*, _ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc, void* stream,
     const char* text) {
  READS(text, text != nullptr ? __real_strlen(text) + 1 : 0);
  return __real__ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc(stream, text);
}

WRAP(void*, _ZNSo5writeEPKcl, void* stream, const char* from, long length) {
  READS(from, length);
  return __real__ZNSo5writeEPKcl(stream, from, length);
}

WRAP(void*, _ZNSi4readEPcl, void* stream, char* to, long length) {
  WRITES(to, length);
  return __real__ZNSi4readEPcl(stream, to, length);
}

WRAP(ssize_t, write, int descriptor, const void* from, std::size_t length) {
  READS(from, length);
  release(&kDescriptors);
  return __real_write(descriptor, from, length);
}

WRAP(ssize_t, read, int descriptor, void* to, std::size_t length) {
  const ssize_t got = __real_read(descriptor, to, length);
  if (got > 0) {
    acquire(&kDescriptors);
    WRITES(to, got);
  }
  return got;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
