"""Which streaks are the program's loop. tools/profile/steps.hpp explains streaks and cycles."""

from synclab.profile.recording.model import CallCounts, CudaCounts, Streak

FEW = 5  # Fewer repeats than this are not yet a loop, and give no mean to rely on.
LASTING = 1 / 4  # Of the heaviest streak's length and work. Less is a warm-up.
RAREST = 1 / 10  # So large a part of a loop's calls may be for something else, such as logging.
MARKING = ("sync", "event_sync", "copy", "async_copy", "graph")


def length_ns(streak: Streak) -> int:
    return streak.end - streak.begin


def weight(streak: Streak) -> int:
    return length_ns(streak) * streak.queued.in_steps


def is_marking(site: CallCounts) -> bool:
    return site.role in MARKING and site.how in ("plain", "slow")


def may_time_kernels(site: CallCounts) -> bool:
    """A library waits for an event or for the whole device, and the user's line did not ask to."""
    place = site.place
    is_asked = (
        place.is_users and not place.called and "sync" in (place.beneath or place.source).lower()
    )
    is_wait = site.role == "event_sync" or site.call.startswith("cuCtxSynchronize")
    return is_wait and is_marking(site) and not is_asked


def tuning_ended_ns(cuda: CudaCounts) -> int:
    """An autotuner times kernels, and loads new ones again and again. Gives 0 if none ran."""
    tuners = (
        site
        for site in filter(may_time_kernels, cuda.sites)
        if site.calls.start_up >= max(FEW, RAREST**2 * site.calls.total)
        if site.cycle_ns.start_up > LASTING * site.cycle_ns.total
    )
    return max((site.last_call for site in tuners), default=0)


def after_tuning(cuda: CudaCounts) -> list[Streak]:
    """What came before the tuning's end is start-up, unless most of the program's loop did."""
    ended_ns = tuning_ended_ns(cuda)
    steady = [
        Streak(
            site.last_call - site.cycle_ns.in_steps,
            site.last_call,
            site.cycle_queued,
            site.cycle_ns,
        )
        for site in cuda.sites
        if is_marking(site) and not may_time_kernels(site) and site.calls.in_steps >= FEW
        if site.calls.start_up < max(FEW, RAREST * site.calls.total)
    ]
    # The library forgets a streak that is light beside a tuner's, but its sites still show it.
    later = [streak for streak in cuda.streaks if streak.begin > ended_ns] or sorted(
        (loop for loop in steady if loop.begin > ended_ns), key=weight
    )[-1:]
    earlier = [streak for streak in cuda.streaks if streak.begin <= ended_ns]
    queued = [streak.queued.total for streak in earlier]
    # A tuner's work is spread over many streaks, and no site of the program's comes round in it.
    loops = [streak for streak in earlier if streak.queued.total > (1 - LASTING) * sum(queued)]
    loops += [loop for loop in steady if loop.queued.in_steps > max(queued, default=0) / 2]
    least = max(map(weight, later), default=0) / LASTING
    return cuda.streaks if any(weight(loop) > least for loop in loops) else later


def lasting_streaks(cuda: CudaCounts) -> list[Streak]:
    """Gives the heaviest and its like. A warm-up's may be heavy too, but compiling follows it."""
    streaks = after_tuning(cuda)
    if not (heaviest := max(streaks, key=weight, default=None)):
        return []
    lasting: list[Streak] = []
    for streak in reversed(streaks):
        gap_ns = lasting[0].begin - streak.end if streak.begin < heaviest.begin else 0
        if gap_ns <= length_ns(streak) and weight(streak) >= LASTING**2 * weight(heaviest):
            lasting.insert(0, streak)
    return lasting
