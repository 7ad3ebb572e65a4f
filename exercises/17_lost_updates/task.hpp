#pragma once

#include "exercise.hpp"

inline constexpr int kBins = 64;

// Yours: queues work in `stream` that sets each of the kBins words bins[b] to the number of samples
// that equal b, whatever it held before. Every sample is below kBins. Both arrays are on the
// device, and `count` is at least 1.
void queue_histogram(cudaStream_t stream, const Word* samples, int count, Word* bins);
