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


def package_of(site: CallCounts) -> str:
    return site.place.file.partition("/")[0]


def timing_sites(cuda: CudaCounts) -> set[int]:
    """Gives where a library waits for an event or the whole device, and the program did not ask.

    An installed program has no line of the user's. Unlike a tuner, its package copies data."""
    copying = {package_of(site) for site in cuda.sites if "copy" in site.role and site.place.line}

    def is_asked(site: CallCounts) -> bool:
        place = site.place
        is_programs = place.is_users or package_of(site) in copying
        return (
            is_programs and not place.called and "sync" in (place.beneath or place.source).lower()
        )

    return {
        number
        for number, site in enumerate(cuda.sites)
        if site.role == "event_sync" or site.call.startswith("cuCtxSynchronize")
        if is_marking(site) and not is_asked(site)
    }


def tuning_ended_ns(cuda: CudaCounts, timing: set[int]) -> int:
    """An autotuner times kernels, and loads new ones again and again. Gives 0 if none ran."""
    tuners = (
        site
        for site in (cuda.sites[number] for number in timing)
        if site.calls.start_up >= max(FEW, RAREST**2 * site.calls.total)
        if site.cycle_ns.start_up > LASTING * site.cycle_ns.total
    )
    return max((site.last_call for site in tuners), default=0)


def after_tuning(cuda: CudaCounts, timing: set[int], ended_ns: int) -> list[Streak]:
    """What came before the tuning's end is start-up, unless most of the program's loop did."""
    steady = [
        Streak(
            site.last_call - site.cycle_ns.in_steps,
            site.last_call,
            site.cycle_queued,
            site.cycle_ns,
        )
        for number, site in enumerate(cuda.sites)
        if is_marking(site) and number not in timing and site.calls.in_steps >= FEW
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


def lasting_streaks(streaks: list[Streak]) -> list[Streak]:
    """Gives the heaviest and its like. A warm-up's may be heavy too, but compiling follows it."""
    if not (heaviest := max(streaks, key=weight, default=None)):
        return []
    lasting: list[Streak] = []
    for streak in reversed(streaks):
        gap_ns = lasting[0].begin - streak.end if streak.begin < heaviest.begin else 0
        if gap_ns <= length_ns(streak) and weight(streak) >= LASTING**2 * weight(heaviest):
            lasting.insert(0, streak)
    return lasting
