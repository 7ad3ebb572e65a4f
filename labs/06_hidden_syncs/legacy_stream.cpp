#include "suspects.hpp"

std::vector<lab::Suspect> lab::suspects_with_legacy_stream() { return suspects(); }
