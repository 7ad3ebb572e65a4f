"""Checks, hands out and grades the exercises.

`gradescope` runs with no installed packages. So it keeps to the standard library, and so do
`definition`, `submissions` and `judging`, which it uses.
"""
