// For --summary: what each process that used CUDA prints when it exits.
#pragma once

#include "synclab/wait/options.hpp"

namespace synclab::preload {

void count_wait();
void count_sleep(Microseconds length);

}  // namespace synclab::preload
