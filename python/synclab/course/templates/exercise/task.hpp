#pragma once

#include "exercise.hpp"

// Yours: multiplies each of the `count` words by `factor`, on the GPU. `words` is pinned, and
// `device` has room for them. The caller reads `words` as soon as this returns.
void scale_words(cudaStream_t stream, Word* words, Word* device, int count, Word factor);
