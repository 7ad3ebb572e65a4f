"""Checks, hands out and grades the exercises.

The modules in `handout.CORE` travel in the Gradescope archive, and so import nothing but one
another, `handout.BASE` and the standard library.
"""
