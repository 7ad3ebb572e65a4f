// Gives each call stack a number. `synclab races` turns those in a report into lines.
#pragma once

#include <string>

#include "work.hpp"

namespace synclab::races {

// These take the loader's lock, so call them without the library's.
Site site_here();
Site site_of_launch();

// A JSON object, and a JSON list of the modules that its addresses are in.
std::string describe(Site site);
std::string describe_modules();

// "torch" or "cupy" if the program has loaded that, and otherwise empty.
const char* framework();

// A copy that is never freed.
const char* interned(const char* text);

// Whether the call comes from cuDNN, cuBLAS or the like.
bool is_librarys_call();

// Whether the driver started the calling thread.
bool is_drivers_thread();

// In a callback of a query of the runtime's: whether its caller throws the answer away.
bool answer_is_ignored();

}  // namespace synclab::races
