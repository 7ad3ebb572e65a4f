// What nvcc --default-stream per-thread defines. It must come before any of CUDA's headers.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM 1

#include "suspects.hpp"

std::vector<lab::Suspect> lab::suspects_with_per_thread_stream() { return suspects(); }
