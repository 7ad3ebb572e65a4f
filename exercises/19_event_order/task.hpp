#pragma once

#include "exercise.hpp"

inline constexpr int kBuffers = 2;

// Batch b goes through buffers[b % kBuffers], which is on the device.
struct Pipeline {
  cudaStream_t producer;
  cudaStream_t consumer;
  Word* buffers[kBuffers];
};

// Given: launches a long kernel in `producer`, which fills the batch's buffer.
void launch_fill(const Pipeline& pipeline, int batch);

// Given: queues long work in `consumer`, which reads the batch's buffer.
void launch_read(const Pipeline& pipeline, int batch);

// Yours: queues one fill and one read for each of the batches 0 to `batches` - 1, in that order. At
// first, nothing else uses the buffers. It returns without waiting.
void queue_batches(const Pipeline& pipeline, int batches);
