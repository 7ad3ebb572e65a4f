#pragma once

#include "exercise.hpp"

inline constexpr int kTile = 256;
inline constexpr int kScratchWords = 4 * kTile;

// Yours: queues work in `stream` that sets totals[i] to words[0] + ... + words[i], for each i below
// `count`, which is from 1 to kTile * kTile. `scratch` has kScratchWords words for you to use,
// which may hold anything at first. All three arrays are on the device.
void queue_running_totals(cudaStream_t stream, const Word* words, int count, Word* totals,
                          Word* scratch);
