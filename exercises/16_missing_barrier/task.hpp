#pragma once

#include "exercise.hpp"

inline constexpr int kTile = 256;

// Yours: queues work in `stream` that sets sums[k] to the sum of tile k, which is the kTile words
// from words[k * kTile] on. The last tile may be shorter. Both arrays are on the device, and
// `count` is at least 1.
void queue_tile_sums(cudaStream_t stream, const Word* words, int count, Word* sums);
