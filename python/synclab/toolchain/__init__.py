"""Finds the compilers, keeps what they built, and runs commands within limits and a sandbox.

It runs in the autograder, and so keeps to the standard library.
"""
