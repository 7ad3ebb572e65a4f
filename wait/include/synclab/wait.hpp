// A wait for the GPU that wakes like Spin and costs like BlockingSync. See docs/wait.md.
#pragma once

#include "synclab/wait/notifier.hpp"  // IWYU pragma: export
#include "synclab/wait/waiter.hpp"    // IWYU pragma: export
