#include "cells.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstring>

namespace synclab::profiler {
namespace {

constexpr const char* kWriteCells = R"(
try:
    import json, linecache, os, sys
    numbers = sys.modules["IPython"].get_ipython().compile._filename_map
    cells = {file: [number, linecache.getlines(file)] for file, number in numbers.items()}
    name = os.path.join(os.environ["SYNCLAB_PROFILE"], str(os.getpid()))
    with open(name + ".draft", "w") as draft:
        json.dump(cells, draft)
    os.replace(name + ".draft", name + ".cells")
except Exception:
    pass
)";
constexpr int kStatements = 257;  // Py_file_input

std::atomic<bool> is_asked_for;

template <typename Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// On the main thread, with the GIL. A KeyboardInterrupt in it goes on to the program.
int write_cells(void* /*nothing*/) {
  is_asked_for = false;
  auto* new_dict = find<void*()>("PyDict_New");
  auto* run = find<void*(const char*, int, void*, void*, void*)>("PyRun_StringFlags");
  auto* release = find<void(void*)>("Py_DecRef");
  if (new_dict == nullptr || run == nullptr || release == nullptr) {
    return 0;
  }
  void* names = new_dict();
  void* result = names != nullptr ? run(kWriteCells, kStatements, names, names, nullptr) : nullptr;
  release(result);
  release(names);
  return result != nullptr ? 0 : -1;
}

}  // namespace

void note_files_in(const char* description) {
  const bool names_a_cell = std::strstr(description, "/ipykernel_") != nullptr ||
                            std::strstr(description, "ipython-input-") != nullptr;
  if (names_a_cell && !is_asked_for.exchange(true)) {
    auto* call_later = find<int(int (*)(void*), void*)>("Py_AddPendingCall");
    if (call_later == nullptr || call_later(write_cells, nullptr) != 0) {
      is_asked_for = false;
    }
  }
}

}  // namespace synclab::profiler
