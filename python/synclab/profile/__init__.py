"""`synclab profile`: a program is recorded, the recording is analysed, and the profile is shown."""
