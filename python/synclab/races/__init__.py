"""`synclab races`: finds the missing wait in any program on a real GPU.

build (tools/races, once for each toolchain) -> check (runs the command with that library)
recording (what each process wrote) + advice + gaps -> model (races.json) -> screen, page
"""
