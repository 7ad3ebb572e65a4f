"""The findings that are not CUDA's doing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from synclab.profile.accounts import label
from synclab.profile.kinds import Finding
from synclab.profile.ledger import Row
from synclab.profile.words import counted, percent, seconds

BUSY = 0.15  # Of a core. A thread that uses less outside CUDA is no finding.
POOL = 3  # Threads.
MANY_SLEEPS = 2000  # In a second of CPU.


def outside_s(thread: Row) -> float:
    return float(thread["parts"].get("outside", 0))


def thread_findings(
    process: Row, threads: list[Row], span_s: float, can_see_cuda: bool
) -> Iterator[Finding]:
    groups = defaultdict(list)
    for thread in threads:
        is_main = thread["tid"] == thread["pid"]
        if outside_s(thread) > 0.01 * span_s:
            groups[is_main, re.sub(r"\d+", "", thread["name"])].append(thread)
    pools = " and ".join(name for name in process["libraries"] if name != "CUDA")
    in_doubt = "CUDA" in process["libraries"] and not can_see_cuda
    for members in groups.values():
        members.sort(key=outside_s, reverse=True)
        if len(members) >= POOL:
            cpu_s = sum(map(outside_s, members))
            site = f"{label(members[0])} and {len(members) - 1} like it"
            cost = f"They used {seconds(cpu_s)} of CPU ({percent(cpu_s, span_s)} of a core)"
            cost += f", and the process has {pools}" if pools else ""
            if cpu_s >= BUSY * span_s:
                yield Finding("maybe_cuda" if in_doubt else "thread_pool", site, cost, cpu_s, cpu_s)
            continue
        for thread in members:
            cpu_s, kind = outside_s(thread), "busy_thread"
            cost = f"It used {seconds(cpu_s)} of CPU ({percent(cpu_s, span_s)} of a core)"
            if cpu_s > thread["cpu_s"] / 2 and thread["sleeps"] > MANY_SLEEPS * thread["cpu_s"]:
                kind, cost = (
                    "polling_thread",
                    f"{cost}, and woke {counted(thread['sleeps'], 'time')}",
                )
            elif cpu_s > thread["cpu_s"] / 2 and thread["system_s"] > thread["cpu_s"] / 3:
                kind = "polling_thread"
                cost += f", {percent(thread['system_s'], thread['cpu_s'])} of it in the kernel"
            if cpu_s >= BUSY * span_s:
                yield Finding("maybe_cuda" if in_doubt else kind, label(thread), cost, cpu_s, cpu_s)


def quota_findings(quota: Row | None, threads: list[Row], wall_s: float) -> Iterator[Finding]:
    if quota and quota["throttled_s"] > 0 and threads:
        stopped_s = min(quota["throttled_s"], wall_s)
        cost = (
            f"Its control group may use {quota['cores']:g} cores, and was stopped for up to "
            f"{seconds(stopped_s)}. This thread used the most"
        )
        yield Finding("cpu_quota", label(threads[0]), cost, saves_time_s=stopped_s)
