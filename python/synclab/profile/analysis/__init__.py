"""Turns a recording into a profile. It reads no file and no clock. `analyse` is the way in.

It reasons about one step of each process:

    streaks   tells the program's loop from its warm-up and its autotuners
    steps     finds the step that repeats, and how long it takes. What happens once is start-up
    sites     adds up the calls by line and callers. These were counted throughout
    windows   reads from the traces how much the GPU works, and which calls its idle time falls in
    usage     joins the three into the step's account: the GPU's work, and the causes of the rest

The rules in `*_findings` each give candidates with what a fix would save, and `ranking` merges and
orders them. `stages` and `accounts` say where the CPU went.
"""
