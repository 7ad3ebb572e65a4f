// Pages that are held open for the program's system calls. ../guard/hooks.hpp describes these.
#pragma once

#include "pinned.hpp"

namespace synclab::races {

void* hold_pages(void* held, Address begin, std::uint64_t bytes, KernelUse use);
void release_pages(void* held);
void stop_watching();

// For another process's system calls. The first returns null, and ends the watching, if it fails.
std::atomic<Request>* map_request();
void grant_pages(std::atomic<Request>* request);

}  // namespace synclab::races
