#pragma once

#include "exercise.hpp"

// Yours: replaces each of the `count` words on the device by the sum of those up to it. `spare` has
// room for as many.
void scan(cudaStream_t stream, Word* words, Word* spare, int count);
