#pragma once

#include "exercise.hpp"

inline constexpr int kSlots = 2;
inline constexpr int kChunkWords = 250;
inline constexpr std::size_t kChunkBytes = kChunkWords * sizeof(Word);

// Each buffer has room for one chunk.
struct Slot {
  cudaStream_t stream;
  Word* host;    // Pinned.
  Word* input;   // On the device.
  Word* output;  // On the device.
};

// Given: the host reads a chunk of one file into a slot's `host`, or writes one to another file.
void read_chunk(int chunk, Word* host);
void write_chunk(int chunk, const Word* host);

// Given: launches a long kernel in `stream`, which decodes a slot's `input` in place.
void launch_decode(cudaStream_t stream, Word* input);

// Yours: reads, decodes and writes each of the chunks 0 to `chunks` - 1, and returns when all are
// written. What it writes are steps: each decoded word less the one before it in its chunk. The
// first word of a chunk stays as it is.
void convert_file(const Slot* slots, int chunks);
