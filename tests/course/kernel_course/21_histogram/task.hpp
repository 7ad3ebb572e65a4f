#pragma once

#include "exercise.hpp"

// Yours: counts the bytes of each value into the 256 `bins`, on the GPU. Both arrays are the
// host's.
void histogram(const unsigned char* bytes, int count, Word* bins);
