"""The failures that reach the user as a line of text and an exit status."""


class SynclabError(Exception):
    """A measurement or a check failed."""

    status = 1


class BadInput(SynclabError):
    status = 2


class NoGpu(SynclabError):
    status = 77


class Missing(Exception):
    """The run does not hold what a figure or a claim asks for. The message says why."""


class CaseFailed(Missing):
    """The lab tried to measure it, and a check failed."""
