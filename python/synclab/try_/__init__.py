"""`synclab try`: builds and runs a user's CUDA program, and reports on the order of its work."""
