// Gives each place in the program a number, and describes it in the shared counters when it is
// first seen. Addresses are kept as they are. `synclab profile` turns them into names.
#pragma once

#include "roles.hpp"
#include "shared_counters.hpp"

namespace synclab::profiler {

// One call in one place has a site for each of these.
enum class How : std::uint8_t { plain, slow, loading, polling };

// Where the calling thread is. With no room for more, it is a site that names only the call.
Site& site_here(const char* call, Role role, How how);

// The number of a kernel's or a library's name. Negative if there is no room for more.
Int number_of(const char* name);

}  // namespace synclab::profiler
