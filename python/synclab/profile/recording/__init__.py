"""Measures a running program, and interprets nothing. The result is a `model.Recording`.

    /proc ------------------------> process_tree ----> recorder --> Recording
    tools/profile, in the program -> shared_counters ----^  ^
    the program's memory -> python_frames -> samples -------'

`program` starts the command with the library of tools/profile, and `signals` passes signals on to
it. Each process that uses CUDA then counts its calls into a mapped file, so nothing has to be
flushed, and a crash loses nothing. Up to 20 times a second, `recorder` reads those files and each
thread's CPU time. Up to 100 times a second, `samples` looks where in Python a thread is while it
is outside CUDA. `synclab.stacks` turns a stack into the user's line and its callers.

The memory that this takes is bounded however long the program runs: `shared_counters` thins out
the traced windows, `samples` its own, and `process_tree` and `ended_processes` add up what has
ended.
"""
