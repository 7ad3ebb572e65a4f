#pragma once

#include "exercise.hpp"

#if CUDART_VERSION < 12040 && !defined(IN_CHECKS)
#error "Toolkit too old: a WHILE node takes CUDA 12.4 or later."
#endif

struct cudaGraphNodeParams;

// Both pointers are to device memory.
struct Solver {
  Word* field;
  Word* error;  // One word.
  Word tolerance;
};

// Given: launches one round in `stream`. It changes the field, and leaves a new value in `*error`.
void launch_round(cudaStream_t stream, const Solver& solver);

// Given: cudaGraphAddNode, whose arguments differ between CUDA 12 and 13. The new node comes after
// the node `after`, unless that is null.
cudaGraphNode_t add_node(cudaGraph_t graph, cudaGraphNode_t after, cudaGraphNodeParams* parameters);

// Yours: returns a graph, each launch of which does rounds while `*error >= tolerance`. It runs
// nothing, and `*error` is set only later. `stream` is idle, for you to capture in.
cudaGraph_t build_solver(cudaStream_t stream, const Solver& solver);
