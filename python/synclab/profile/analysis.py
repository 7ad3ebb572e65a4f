"""From a recording to a profile, as docs/profile.md describes profile.json."""

from collections.abc import Iterator
from dataclasses import replace

from synclab.profile import accounts
from synclab.profile.cuda_findings import Study, cuda_findings
from synclab.profile.host_findings import brief_findings, quota_findings, thread_findings
from synclab.profile.kinds import KINDS, Finding
from synclab.profile.ledger import RUNNING, START_UP, TRACED, Row
from synclab.profile.loops import loop_began_ns
from synclab.profile.notes import notes_on
from synclab.profile.sites import LAUNCH, SLOW_LAUNCH, Site, distinct, sites_of
from synclab.profile.stages import Stages, launched, stages_of
from synclab.profile.store import FORMAT
from synclab.profile.timeline import MAX_WINDOWS, windows_of
from synclab.profile.windows import study as study_windows
from synclab.profile.words import seconds

SMALLEST_SHARE = 0.03  # A smaller finding is left out.
SMALLEST_S = 0.02
MAX_SITES = 200
MAX_THREADS = 200


def site_row(site: Site, study: Study) -> Row:
    counts = [site.total("calls"), site.total("wall_ns") / 1e9, site.total("cpu_ns") / 1e9]
    if site.does == LAUNCH:  # Its share of those that the windows saw.
        seen = sum(other.seen.calls for other in study.doing(LAUNCH))
        share = site.seen.calls / seen if seen else 0
        launches = study.of_threads("launches", START_UP, RUNNING, TRACED)
        plain = [RUNNING] if study.of_threads("launches", RUNNING) else [START_UP, TRACED]
        each_s = (
            study.of_threads("launch_ns", *plain)
            / max(study.of_threads("launches", *plain), 1)
            / 1e9
        )
        counts = [round(share * launches), *[share * launches * each_s] * 2]
    elif overhead_s := study.graph_overhead_s(site) * (site.does == SLOW_LAUNCH):
        counts[1:] = [max(length - overhead_s, 0) for length in counts[1:]]
    idle_s = None if site.does in (LAUNCH, SLOW_LAUNCH) else site.idle_s
    return (
        site.place
        | {"does": site.does, "cuda_calls": site.cuda_calls, "is_estimate": site.does == LAUNCH}
        | dict(zip(("calls", "wall_s", "cpu_s"), counts, strict=True))
        | {"gpu_idle_s": idle_s}
    )


def merged_sites(rows: list[Row]) -> list[Row]:
    """The processes of one job run the same lines."""
    merged: dict[tuple[str, ...], Row] = {}
    for row in rows:
        first = merged.setdefault((row["site"], row["beneath"], row["does"]), row)
        for key in ("calls", "wall_s", "cpu_s", "gpu_idle_s") if first is not row else ():
            first[key] = first[key] if row[key] is None else (first[key] or 0) + row[key]
    return sorted((row for row in merged.values() if row["calls"]), key=lambda row: -row["wall_s"])


def side_by_side(stages: list[Stages]) -> float:
    """How many of these processes' loops ran at once, on average."""
    covered_s, until_ns = 0.0, 0
    for each in sorted(stages, key=lambda each: each.loop_began_ns):
        covered_s += max(each.loop_ended_ns - max(each.loop_began_ns, until_ns), 0) / 1e9
        until_ns = max(until_ns, each.loop_ended_ns)
    return sum(each.loop_s for each in stages) / covered_s if covered_s else 1


def merged_findings(by_process: list[list[Finding]], stages: list[Stages]) -> list[Finding]:
    """CPU adds up. So does time, but not over processes that run side by side."""
    groups: dict[tuple[str, str], list[tuple[int, Finding]]] = {}
    for number, findings in enumerate(by_process):
        for finding in findings:
            groups.setdefault((finding.kind, finding.site), []).append((number, finding))
    merged = []
    for group in groups.values():
        numbers = {number for number, _ in group}
        times = [sum(f.saves_time_s for n, f in group if n == one) for one in numbers]
        at_once = side_by_side([stages[number] for number in numbers if number < len(stages)])
        largest = max((finding for _, finding in group), key=lambda finding: finding.weight)
        cpu_s, elsewhere = sum(finding.cpu_s for _, finding in group), ""
        if len(numbers) > 1:
            elsewhere = f" (in one of {len(numbers)} processes)"
        elif cpu_s > (1 + SMALLEST_SHARE) * largest.cpu_s:
            elsewhere = f". With the line's other calls, the CPU is {seconds(cpu_s)}"
        merged.append(
            replace(
                largest,
                cost=largest.cost + elsewhere,
                cpu_s=cpu_s,
                saves_cpu_s=sum(finding.saves_cpu_s for _, finding in group),
                saves_time_s=max(*times, sum(times) / at_once),
            )
        )
    return sorted(merged, key=lambda finding: -finding.weight)


def finding_rows(findings: list[Finding], span_s: float, active_s: float) -> Iterator[Row]:
    for finding in findings:
        kind, largest_s = KINDS[finding.kind], max(finding.saves_cpu_s, finding.saves_time_s)
        is_python = finding.place.get("file", "").endswith((".py", ">"))
        whole_s = min(span_s, max(active_s, largest_s))
        if largest_s >= max(SMALLEST_SHARE * whole_s, SMALLEST_S):
            yield {
                "kind": finding.kind,
                "site": finding.site,
                "lesson": kind.lesson,
                "title": kind.title,
                "cost": f"{finding.cost}.",
                "fix": (is_python and kind.python_fix) or kind.fix,
                "cpu_s": finding.cpu_s,
                "saves_cpu_s": finding.saves_cpu_s,
                "saves_time_at_most_s": min(finding.saves_time_s, span_s),
                "share": min(largest_s / whole_s, 1),
                "also": finding.also[:5],
            } | {key: finding.place.get(key, "") for key in ("source", "beneath", "called")}


def own_time_s(study: Study) -> float:
    """In the library, and what tracing added to launches. CUPTI's other work cannot be seen."""
    own_ns = study.of_threads("own_ns", START_UP, RUNNING, TRACED)
    if plain := study.of_threads("launches", RUNNING):
        spent = [
            sum(study.of_threads(key, phase) for key in ("launch_ns", "between_ns"))
            for phase in (RUNNING, TRACED)
        ]
        own_ns += max(spent[1] - spent[0] * study.of_threads("launches", TRACED) // plain, 0)
    return own_ns / 1e9 + study.graph_overhead_s()


def span_of(recording: Row, stages: list[Stages]) -> float:
    """From the first launch to the exit."""
    ledgers = (process["cuda"] for process in recording["processes"] if process["cuda"])
    first_ns = min(filter(None, (cuda["first_launch"] for cuda in ledgers)), default=0)
    ended_ns = recording["ended_ns"]
    exits = (max(s.loop_ended_ns, ended_ns - 1e9 * s.exit_s) for s in stages if s.loop_s)
    return float(
        max(max(exits, default=ended_ns) - max(first_ns, recording["began_ns"]), 1e3) / 1e9
    )


def analyse(recording: Row) -> Row:
    began_ns = recording["began_ns"]
    wall_s = max((recording["ended_ns"] - began_ns) / 1e9, 1e-6)
    processes = sorted(recording["processes"], key=lambda process: -process["cpu_s"])
    loops = (loop_began_ns(process["cuda"]) for process in filter(launched, processes))
    first_loop_ns = min(loops, default=0)
    stages = [stages_of(process, recording, first_loop_ns) for process in processes]
    span_s = span_of(recording, stages)

    threads: list[Row] = []
    sites: list[Row] = []
    timeline: list[Row] = []
    findings: list[list[Finding]] = []
    studies = []
    for process, its_stages in zip(processes, stages, strict=True):
        cuda, in_launches_s = process["cuda"], {"waiting": 0.0, "profiler": 0.0}
        if cuda and not cuda["cupti"]:
            each = sites_of(cuda)
            gpu = study_windows(cuda, each, began_ns, its_stages.loop_began_ns)
            studies.append(study := Study(cuda, distinct(each), gpu, its_stages))
            findings.append(list(cuda_findings(study)))
            sites += [site_row(site, study) for site in study.sites]
            timeline += windows_of(process, study, each, began_ns)
            queue_s = sum(found.cpu_s for found in findings[-1] if found.kind == "full_queue")
            in_launches_s = {"waiting": queue_s, "profiler": study.graph_overhead_s()}
        threads += accounts.threads_of(process, in_launches_s, its_stages)
    threads.sort(key=lambda thread: -thread["cpu_s"])
    findings.append(list(thread_findings(processes, threads, span_s)))
    findings.append(list(quota_findings(recording["quota"], threads, wall_s)))

    cpu_s = max(recording["cpu_s"], sum(thread["cpu_s"] for thread in threads))
    parts = accounts.totals(threads, cpu_s)
    if first_loop_ns >= began_ns:  # Such as the compilers that a framework runs.
        early = [s for when_ns, s in recording["unseen_history"] if when_ns >= first_loop_ns]
        early_s = min(max((early or [parts["unseen"]])[0], 0), parts["unseen"])
        parts["start_up"], parts["unseen"] = parts["start_up"] + early_s, parts["unseen"] - early_s
    findings.append(list(brief_findings(processes, parts["unseen"], wall_s)))
    # A server may be idle most of the time, and what counts is the time in which it is not.
    asleep_ns = sum(s.total("wall_ns") - s.total("cpu_ns") for each in studies for s in each.sites)
    active_s = cpu_s - parts["start_up"] - parts["exit"] + max(asleep_ns, 0) / 1e9
    traced_ns = sum(study.gpu.span_ns for study in studies)
    return {
        "format": FORMAT,
        "generator": "synclab profile",
        **{key: recording[key] for key in ("name", "date", "state", "skipped_s")},
        "wall_s": wall_s,
        "cpu_s": cpu_s,
        "cuda_wait_cpu_s": parts["waiting"],
        "cpu_parts_s": parts,
        "exec_saves_cpu_s": sum(
            sum(map(study.exec_saves_s, study.sites))
            + study.short_spins_s() * (not study.cuda["under_exec"])
            for study in studies
        ),
        "uses_cuda": bool(studies),
        "since_first_launch_s": span_s,
        "gpu_busy": sum(study.gpu.busy_ns for study in studies) / traced_ns if traced_ns else None,
        "traced_s": traced_ns / 1e9,
        "own_time_s": max(map(own_time_s, studies), default=0),
        "own_cpu_s": parts["profiler"] + recording["sampling_cpu_s"],
        "notes": [*recording["notes"], *notes_on(recording)],
        "findings": list(
            finding_rows(
                merged_findings(findings, [study.stages for study in studies]), span_s, active_s
            )
        ),
        "sites": merged_sites(sites)[:MAX_SITES],
        "processes": [{key: p[key] for key in ("pid", "name", "cpu_s")} for p in processes],
        "threads": threads[:MAX_THREADS],
        "timeline": timeline[:MAX_WINDOWS],
    }
