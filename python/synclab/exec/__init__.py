"""What `synclab exec` needs of Python. Its library is in tools/exec."""
