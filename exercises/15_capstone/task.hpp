#pragma once

#include "exercise.hpp"

inline constexpr int kPixels = 1000;
inline constexpr int kBin = 8;
inline constexpr int kPreviewPixels = kPixels / kBin;

// The caller's, who also queues work of its own in both streams. They are non-blocking.
struct Rig {
  cudaStream_t work;  // Whatever uses `dark` or `stack` takes its turn in this stream.
  cudaStream_t link;  // Sends previews, and can be busy for a long time.
  Word* dark;         // On the device: what the sensor reads with its shutter closed.
  Word* stack;        // On the device: the sum of the frames, each less `dark`.
};

// Given: writes a line of the observing log. It makes no CUDA call.
void write_log(int entry);

// The rest is yours. These two may wait for anything, and no other makes the host wait for `link`.
struct Stacker;
Stacker* open_stacker(const Rig& rig);
void close_stacker(Stacker* stacker);

// Replaces `dark`, and may wait for `work`. For this and the next, `pixels` is host memory of any
// kind, which the caller may change as soon as the call returns.
void set_dark(Stacker* stacker, const Word* pixels);

// Adds a frame to `stack`. It waits only if the frame before has not been uploaded yet.
void add_frame(Stacker* stacker, const Word* pixels);

// Returns without waiting. Once the caller has synchronized `link`, each word of `preview`, which
// is pinned, holds the sum of kBin neighbouring pixels of `stack`. It may hold up `work` until the
// preview before it has been sent.
void queue_preview(Stacker* stacker, Word* preview);

// The largest pixel of `stack`.
Word brightest(Stacker* stacker);

// Sleeps until all that is in `work` has ended.
void wait_for_work(Stacker* stacker);

// Returns without waiting. write_log(entry) takes its turn in `work`.
void queue_log(Stacker* stacker, int entry);
