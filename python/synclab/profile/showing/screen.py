"""A profile in words: the one screen that `synclab profile` ends with, and the page's sentences."""

import textwrap
from collections.abc import Iterator

from synclab.profile.analysis.model import PARTS, Part, Profile, ProfileFinding
from synclab.profile.words import percent, seconds

WIDTH = 100
MAX_FINDINGS = 3
NOT_CUDAS = ("busy_thread", "thread_pool", "polling_thread", "brief_tasks", "maybe_cuda")
SPINS = ("spinning_wait", "spinning_event", "full_queue", "query_loop")


def headline(profile: Profile) -> str:
    wall_s, cpu_s = profile.wall_s, profile.cpu_s
    skipped = f", after the first {seconds(profile.skipped_s)}" if profile.skipped_s else ""
    return (
        f"{seconds(cpu_s)} of CPU in {seconds(wall_s)}{skipped}: {percent(cpu_s, wall_s)} of a core"
    )


def parts(profile: Profile) -> list[tuple[Part, str, float]]:
    """Gives the parts that are worth a line, each with its key and its name."""
    least_s, spent = 0.005 * profile.cpu_s, profile.cpu_parts_s
    return [(key, name, spent[key]) for key, name in PARTS.items() if spent[key] > least_s]


def saving(finding: ProfileFinding) -> str:
    cpu_s, time_s = finding.saves_cpu_s, finding.saves_time_at_most_s
    bound = f"at most {seconds(time_s)} of the run (an upper bound)"
    if finding.kind in NOT_CUDAS:
        return f"Saves at most {seconds(cpu_s)} of CPU."
    if finding.kind in SPINS:
        removal = f" Removing the wait would save {bound}." if time_s > cpu_s / 50 else ""
        return f"Saves about {seconds(cpu_s)} of CPU.{removal}"
    by_exec = (
        f" synclab exec alone saves about {seconds(cpu_s)} of CPU." if cpu_s > time_s / 10 else ""
    )
    return f"Saves {bound}.{by_exec}"


def verdicts(profile: Profile) -> Iterator[str]:
    findings, saved_s = profile.findings, profile.exec_saves_cpu_s
    start_up_s, exit_s = profile.cpu_parts_s["start_up"], profile.cpu_parts_s["exit"]
    after_start_s = profile.cpu_s - start_up_s - exit_s
    if not findings:
        where = "between the start-up and the exit" if after_start_s < profile.cpu_s / 2 else "here"
        yield f"Nothing {where} is worth fixing."
    elif findings[0].kind in {*NOT_CUDAS, "cpu_quota"} - {"maybe_cuda"}:
        yield "The largest finding is not CUDA's doing."
    if saved_s >= max(0.05 * after_start_s, 0.02):
        yield (
            f"With no change to it, synclab exec would save about {seconds(saved_s)} of "
            f"CPU ({percent(saved_s, after_start_s)} of all but the start-up and exit)."
        )
    elif profile.uses_cuda:
        yield "synclab exec would save next to nothing here."
    if start_up_s > profile.cpu_s / 2:
        thread = max(profile.threads, key=lambda thread: thread.parts.get("start_up", 0))
        yield f"Most of the CPU is start-up, on the {thread.label}. --skip leaves that out."


def method(profile: Profile) -> str:
    text = f"Profiling took {seconds(profile.own_cpu_s)} of CPU"
    if profile.uses_cuda:
        own_s = profile.own_time_s
        text += (
            f", and at least {seconds(own_s)} of the program's time "
            f"({100 * own_s / profile.wall_s:.1f}%)"
        )
    if profile.gpu_busy is None:
        return f"{text}."
    return (
        f"The GPU was busy for {percent(profile.gpu_busy)} of the {seconds(profile.traced_s)}"
        f" that were traced. Its idle times and the bounds on time are estimates from that. {text}."
    )


def wrapped(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def lines(profile: Profile) -> Iterator[str]:
    yield f"{profile.name}: {headline(profile)}"
    for _, name, cpu_s in parts(profile):
        yield f"  {name:40}{seconds(cpu_s):>10}{percent(cpu_s, profile.cpu_s):>6}"
    busiest = (f"{t.label} {seconds(t.cpu_s)}" for t in profile.threads[:3])
    if profile.threads:
        yield wrapped("; ".join(busiest), "  Busiest: ", "    ")
    for number, finding in enumerate(profile.findings[:MAX_FINDINGS], 1):
        yield ""
        site = finding.site if len(finding.site) < 50 else f"...{finding.site[-46:]}"
        yield wrapped(
            f"{site if finding.source else finding.site}: {finding.title}",
            f"{number}. ",
            "   ",
        )
        if finding.source:
            yield f"   > {finding.source}"[:WIDTH]
        if "(" in finding.beneath:  # In Python. A native one is the CUDA call, as a rule.
            called = finding.called.partition(" ")[0]
            yield wrapped(f"in {called}{' > ' * bool(called)}{finding.beneath}", "     ", "     ")
        also = f" Also at {', '.join(finding.also[:2])}." if finding.also else ""
        yield wrapped(finding.cost + also, "   ", "   ")
        why = f"Why: synclab\0lesson\0{finding.lesson}"
        yield wrapped(f"Fix: {finding.fix} {saving(finding)} {why}", "   ", "   ").replace(
            "\0", " "
        )
    if (more := len(profile.findings) - MAX_FINDINGS) > 0:
        yield f"   The page has {more} more."
    yield ""
    yield from map(wrapped, verdicts(profile))
    yield from (wrapped(note, "Note: ", "  ") for note in profile.notes)
    yield wrapped(method(profile))
