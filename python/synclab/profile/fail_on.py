"""`--fail-on`: the status by which CI learns of a finding."""

from difflib import get_close_matches

from synclab.errors import BadInput
from synclab.profile.analysis.kinds import KINDS, OUTSIDE_CUDA
from synclab.profile.analysis.model import Profile


def kinds_in(lists: list[str]) -> set[str]:
    kinds = {kind.strip() for text in lists for kind in text.split(",")}
    for kind in sorted(kinds.difference(KINDS)):
        close = get_close_matches(kind, KINDS, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The kinds are {', '.join(KINDS)}."
        raise BadInput(f"--fail-on: {kind!r} is no kind of finding. {hint}")
    return kinds


def verdict(profile: Profile | None, kinds: set[str]) -> tuple[int, str]:
    """Gives the status, and its reason. What could not be looked for does not pass."""
    if not profile:
        return 2, "the profile was not finished, so nothing was checked."
    if found := [finding for finding in profile.findings if finding.kind in kinds]:
        return 1, "; ".join(f"{finding.kind} at {finding.site}" for finding in found) + "."
    if kinds <= {*OUTSIDE_CUDA, "cpu_quota"}:
        return 0, ""
    if not profile.uses_cuda:
        return 2, "no call of CUDA's was seen, so nothing was checked."
    if kinds != {"failed_kernel"} and not (profile.step and profile.step.parts_s):
        return 2, "no step that repeats was traced, so nothing was checked."
    return 0, ""
