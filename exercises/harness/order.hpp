// What the checks ask of the order of things. Only the GPU-less runtime knows it: on a GPU these
// do nothing.
#pragma once

#include <cstddef>
#include <string>

namespace harness {

// Fails the answer if queued work may still write these bytes, whether or not it has in this run.
// Call it on the answer's thread, when the answer has returned.
void caller_reads(const void* data, std::size_t bytes);

// Fills new device memory with junk. An answer may read what the checks gave it, even where they
// care only for the order, and one that counts on zeros gets wrong values.
void fill_with_junk(void* device, std::size_t bytes);

// Gives queued work up to two seconds to end. A race is found only when both sides have run.
void let_races_show();

// At a time limit: whether queued work is slow, and not stuck. It takes up to two seconds.
bool is_advancing();

// Fails the answer if a CUDA call failed, and nothing looked at the error.
void expect_errors_checked();

// Names the answer's last wait or CUDA call, or says why that call was refused. It may be empty.
std::string whereabouts();

}  // namespace harness
