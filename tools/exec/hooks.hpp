// How a program's calls reach this library, which exports none of the driver's names. (If it did,
// they would also capture variables and weak references of the same names.)
//
// A program that asks dlsym or cuGetProcAddress for a function gets ours in exchange. For one that
// links the driver, the table of imports in each loaded library is patched: at the start, and then
// whenever dlsym is called and more libraries have been loaded. The driver's own import of
// sched_yield is patched in the same way, which works however it was opened.
#pragma once

namespace synclab::exec {

// Cheap if nothing has been loaded since the last call.
void hook_new_libraries();

// Whether the driver's calls of sched_yield come to sleeping.hpp.
bool is_yield_hooked();

// Whether libcuda.so.1 is only a loader for a second library, as on WSL2.
bool is_behind_loader();

}  // namespace synclab::exec
