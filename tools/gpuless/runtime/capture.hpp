// Stream capture, and the calls that CUDA forbids during one.
#pragma once

#include "graphs.hpp"

namespace gpuless {

struct Capture {
  cudaStreamCaptureMode mode;
  std::uint32_t thread;
  const Stream* origin;
  Site site;
  unsigned long long id;
  std::shared_ptr<Graph> graph;
  bool made_its_graph;
  std::vector<cudaGraphNode_t> captured{};
  std::vector<cudaGraphNode_t> let_go{};  // These need not lead to the capture's end.
  bool broken = false;
  bool ended = false;
};

// Invalidates the capture, and ends the call with `error`.
[[noreturn]] void break_capture(Capture& capture, cudaError_t error);

// For a call that cannot be made on a stream that is being captured.
void forbid_capture(const Stream& stream);

// For a call that CUDA calls potentially unsafe: one that a graph could not repeat. The modes of
// the thread and of each capture decide whether it may be made.
void forbid_unsafe_call();

// The stream comes after an event's place in a capture, and so joins that capture.
void follow_in_capture(Stream& stream, const CapturePoint& event);

}  // namespace gpuless
