"""Lets a host compiler compile CUDA source for the GPU-less runtime.

It travels in the Gradescope archive, and so keeps to the standard library.
"""
