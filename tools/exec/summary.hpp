// For --summary: what each process that used CUDA prints when it exits.
#pragma once

#include "synclab/wait/options.hpp"

namespace synclab::exec {

void count_wait();
void count_sleep(Microseconds length);

}  // namespace synclab::exec
