"""The `synclab` command: a module for each subcommand, which `main` joins.

Each command imports its slow parts itself, since SciPy and matplotlib take over a second to load.
"""
