"""Keeps a child from outliving a synclab that was killed outright."""

import ctypes
import signal

PR_SET_PDEATHSIG = 1  # From linux/prctl.h. The setting lasts through an exec.
LIBC = ctypes.CDLL(None)


def die_with_parent() -> None:
    """For the child to call. A lab that went on would disturb the run that resumes its work."""
    LIBC.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
