#pragma once

#include "exercise.hpp"

inline constexpr int kReaders = 3;

struct Reader {
  cudaStream_t stream;
  Word limit;
  Word* total;  // One word on the device. Other work in the reader's stream uses it too.
};

// Given: launches a long kernel in `stream`, which writes `count` samples to device memory.
void launch_sampler(cudaStream_t stream, Word* samples, int count);

// Yours: queues the sampler once, in `producer`. In the stream of each of the kReaders readers, it
// queues a kernel that adds to `*total` the number of samples that are below `limit`. The samples'
// memory is yours to allocate and to free. It returns without waiting.
void queue_counts(cudaStream_t producer, const Reader* readers, int count);
