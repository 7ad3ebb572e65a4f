#pragma once

#include "exercise.hpp"

// Kernels can reach both arrays, and so can the host.
struct Climate {
  Word* air;
  Word* sea;
  int cells;
};

// Given: each launches short kernels in `stream`. The sun changes both arrays, the wind only `air`,
// and the currents only `sea`.
void launch_sun(cudaStream_t stream, const Climate& climate);
void launch_wind(cudaStream_t stream, const Climate& climate);
void launch_currents(cudaStream_t stream, const Climate& climate);

// Yours: simulates `days` days, at least one, behind the work that is in `stream`, and returns when
// the last has ended. A day is the sun, then the wind and the currents, and then an exchange: in
// each cell, air and sea at the same moment hand the other a quarter of what they hold, rounded
// down. `side` is an idle stream for you to use.
void simulate(cudaStream_t stream, cudaStream_t side, const Climate& climate, int days);
