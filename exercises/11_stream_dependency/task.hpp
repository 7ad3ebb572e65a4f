#pragma once

#include "exercise.hpp"

struct Camera {
  cudaStream_t stream;
  Word* frame;  // On the device.
};

// Given: each launches a kernel in the camera's stream. An exposure writes the frame. A calibration
// must follow it, takes long, and does not use the frame.
void launch_exposure(const Camera& camera);
void launch_calibration(const Camera& camera);

// Yours: queues an exposure and a calibration for each camera, and in `stream` a kernel that sets
// difference[i] to the larger of the two frames' pixels i less the smaller. It returns without
// waiting. The caller may then queue work in a camera's stream that overwrites its frame.
void queue_difference(const Camera& left, const Camera& right, cudaStream_t stream,
                      Word* difference, int pixels);
