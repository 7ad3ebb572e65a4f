"""The failures that reach the user as a line of text and an exit status."""


class SynclabError(Exception):
    """A measurement or a check failed."""

    status = 1


class BadInput(SynclabError):
    status = 2


class NoGpu(SynclabError):
    status = 77


class CannotStart(SynclabError):
    """A user's command could not be started. The status is the one that a shell gives."""

    def __init__(self, program: str, error: OSError) -> None:
        super().__init__(f"{program}: {error.strerror}")
        self.status = 127 if isinstance(error, FileNotFoundError) else 126


class Missing(Exception):
    """The run does not hold what a figure or a claim asks for. The message says why."""


class CaseFailed(Missing):
    """The lab tried to measure it, and a check failed."""
