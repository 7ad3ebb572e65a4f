"""A profile in words: the one screen that `synclab profile` ends with, and the page's sentences."""

import textwrap
from collections.abc import Iterator

from synclab.console import counted
from synclab.profile.analysis.kinds import OUTSIDE_CUDA, SPINS, WHATEVER_THEY_COST
from synclab.profile.analysis.model import (
    PARTS,
    STEP_PARTS,
    Part,
    Profile,
    ProfileFinding,
    StepPart,
)
from synclab.profile.words import percent, seconds

WIDTH = 100
MAX_FINDINGS = 3
MAX_NAMES = 3  # Of a library's functions, before its last.


def headline(profile: Profile) -> str:
    wall_s, cpu_s = profile.wall_s, profile.cpu_s
    skipped = f", after the first {seconds(profile.skipped_s)}" if profile.skipped_s else ""
    skipped = ", in the capture range" if profile.is_capture_range else skipped
    return (
        f"{seconds(cpu_s)} of CPU in {seconds(wall_s)}{skipped}: {percent(cpu_s, wall_s)} of a core"
    )


def parts(profile: Profile) -> list[tuple[Part, str, float]]:
    """Gives the parts that are worth a line, each with its key and its name."""
    least_s, spent = 0.005 * profile.cpu_s, profile.cpu_parts_s
    return [(key, name, spent[key]) for key, name in PARTS.items() if spent.get(key, 0) > least_s]


def step_headline(profile: Profile) -> str:
    if not (step := profile.step):
        return ""
    marker = f", each passing {step.site}" if step.site else ""
    return f"A step takes {seconds(step.time_s)} ({counted(step.count, 'step')}{marker})"


def step_parts(profile: Profile) -> list[tuple[StepPart, str, float]]:
    spent = profile.step.parts_s if profile.step else {}
    least_s = 0.005 * sum(spent.values())
    return [(k, name, spent[k]) for k, name in STEP_PARTS.items() if spent.get(k, 0) > least_s]


def saving(finding: ProfileFinding) -> str:
    cpu_s, time_s = finding.saves_cpu_s, finding.saves_time_s
    if time_s is None:
        time_s = finding.saves_time_at_most_s
        time = f"at most {seconds(time_s)} of the run (an upper bound)"
    elif finding.saves_step_s:
        time = (
            f"an estimated {seconds(finding.saves_step_s)} a step, or {seconds(time_s)} of the run"
        )
    else:
        time = f"an estimated {seconds(time_s)} of the run"
    if finding.kind in WHATEVER_THEY_COST:
        return ""
    if finding.kind in OUTSIDE_CUDA:
        return f"Saves at most {seconds(cpu_s)} of CPU."
    if finding.kind == "host_work":
        return f"Halving it saves {time}."
    if finding.kind in SPINS:
        removal = f" Removing the wait would save {time}." if time_s > cpu_s / 50 else ""
        return f"Saves about {seconds(cpu_s)} of CPU.{removal}"
    by_exec = (
        f" synclab exec alone saves about {seconds(cpu_s)} of CPU." if cpu_s > time_s / 10 else ""
    )
    return f"Saves {time}.{by_exec}"


def about_the_step(profile: Profile) -> Iterator[str]:
    step = profile.step
    if not step and profile.uses_cuda and profile.sees_steps:
        yield "No step that repeats was found, so only the CPU was judged."
    if step and not step.parts_s:
        yield "The GPU's work was not traced, so its idle time was not judged."
    if step and step.sleeps_at and (asleep_s := step.parts_s.get("asleep", 0)) > step.time_s / 10:
        yield (
            f"For {percent(asleep_s, step.time_s)} of a step the program sleeps, near "
            f"{step.sleeps_at}. If it waits for requests, nothing there needs fixing. If it waits "
            "for a disk, a network or another thread, fetch ahead."
        )


def verdicts(profile: Profile) -> Iterator[str]:
    findings, saved_s = profile.findings, profile.exec_saves_cpu_s
    start_up_s, exit_s = profile.cpu_parts_s["start_up"], profile.cpu_parts_s["exit"]
    after_start_s = profile.cpu_s - start_up_s - exit_s
    yield from about_the_step(profile)
    if profile.accepted:
        yield f"{counted(len(profile.accepted), 'finding')} accepted, and not shown."
    if not findings:
        where = "between the start-up and the exit" if after_start_s < profile.cpu_s / 2 else "here"
        if profile.uses_cuda and profile.sees_steps and not step_parts(profile):
            where = "in its use of the CPU"
        yield f"Nothing {'else ' * bool(profile.accepted)}{where} is worth fixing."
    elif findings[0].kind in {*OUTSIDE_CUDA, "cpu_quota"} - {"maybe_cuda"}:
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
    if profile.step:
        return f"The GPU's times are estimates from {seconds(profile.traced_s)} of traces. {text}."
    return (
        f"The GPU was busy for {percent(profile.gpu_busy)} of the {seconds(profile.traced_s)}"
        f" that were traced. Its idle times are estimates from that. {text}."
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


def frame_lines(finding: ProfileFinding) -> Iterator[str]:
    if finding.source:
        yield f"   > {finding.source}"[:WIDTH]
    if finding.callers:
        callers = (
            f"{frame.function.partition('(')[0]} ({frame.site})" for frame in finding.callers
        )
        yield wrapped(f"from {' < '.join(callers)}", "     ", "     ")
    if finding.inside:
        *outer, last = finding.inside
        names = [frame.function for frame in outer]
        names = names if len(names) <= MAX_NAMES else [names[0], "...", *names[1 - MAX_NAMES :]]
        yield wrapped(f"in {' > '.join([*names, last.function])} ({last.site})", "     ", "     ")
        if last.source:
            yield f"     > {last.source}"[:WIDTH]
    elif "(" in finding.beneath:  # In Python. A native one is the CUDA call, as a rule.
        called = finding.called.partition(" ")[0]
        yield wrapped(f"in {called}{' > ' * bool(called)}{finding.beneath}", "     ", "     ")


def lines(profile: Profile) -> Iterator[str]:
    yield f"{profile.name}: {headline(profile)}"
    for _, name, cpu_s in parts(profile):
        yield f"  {name:40}{seconds(cpu_s):>10}{percent(cpu_s, profile.cpu_s):>6}"
    busiest = (f"{t.label} {seconds(t.cpu_s)}" for t in profile.threads[:3])
    if profile.threads:
        yield wrapped("; ".join(busiest), "  Busiest: ", "    ")
    if step := profile.step:
        yield wrapped(step_headline(profile), "", "    ")
        for _, name, time_s in step_parts(profile):
            yield f"  {name:40}{seconds(time_s):>10}{percent(time_s, step.time_s):>6}"
    for number, finding in enumerate(profile.findings[:MAX_FINDINGS], 1):
        yield ""
        site = finding.site if len(finding.site) < 50 else f"...{finding.site[-46:]}"
        title = f"{site if finding.source else finding.site}: {finding.title}"
        yield wrapped(title, f"{number}. ", "   ")
        yield from frame_lines(finding)
        also = f" Also at {', '.join(finding.also[:2])}." if finding.also else ""
        yield wrapped(finding.cost + also, "   ", "   ")
        advice = ("Fix:", finding.fix, saving(finding), f"Why: synclab\0lesson\0{finding.lesson}")
        yield wrapped(" ".join(filter(None, advice)), "   ", "   ").replace("\0", " ")
    if (more := len(profile.findings) - MAX_FINDINGS) > 0:
        yield f"   The page has {more} more."
    yield ""
    yield from map(wrapped, verdicts(profile))
    yield from (wrapped(note, "Note: ", "  ") for note in profile.notes)
    yield wrapped(method(profile))
