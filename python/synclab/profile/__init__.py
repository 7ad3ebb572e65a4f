"""`synclab profile`: a program is recorded, the recording is analysed, and the profile is shown.

    recording/ --Recording--> analysis/ --Profile--> showing/

Each part imports only the types of the one before it. `folder` stores a recording and a profile,
and `session` drives all three parts while a program runs.
"""
