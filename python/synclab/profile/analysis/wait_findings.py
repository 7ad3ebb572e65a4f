"""The findings in waits and copies. A site gets the one that says most about it."""

from collections.abc import Iterator
from statistics import median

from synclab.profile.analysis.evidence import at, at_place, in_a_step, spent, together
from synclab.profile.analysis.fixes import fix_for
from synclab.profile.analysis.kinds import TIME_WEIGHT, Candidate, KindName
from synclab.profile.analysis.sites import Site
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.words import seconds

SMALL_WORK_NS = 1_000_000  # On the GPU, for each wait.
LATE_NS = 20_000  # A wait that spins returns within a few microseconds.
LATE_SHARE = 0.1  # Of the work. Less is the price of the sleep, and worth it.
LARGE_COPY = 256 << 10  # A smaller one's time is its latency, which pinning does not remove.
PINNED_BYTES_PER_NS = 50  # About what PCIe 5 carries.


def held_ns(site: Site) -> float:
    """Gives the most that the thread could gain if the line were gone."""
    return site.in_steps.wall_ns + site.in_steps.beside_ns


def is_async(site: Site) -> bool:
    return site.cuda_calls == ["cudaMemcpyAsync"]


def is_needed_at_once(site: Site) -> bool:
    """A host that sleeps once it has the result, as a server does, has no other work to queue."""
    return 2 * site.traced.then_slept * len(site.cuda_calls) > site.traced.calls > 0


def savings_ns(usage: CudaUsage) -> dict[Site, float]:
    """Without a wait, the host is ahead by as long as that held it, and so has work queued for the
    time in which the GPU stood idle. The idle time after a brief wait goes to the earlier ones."""
    waits = [site for site in usage.in_steps("wait") if not is_needed_at_once(site)]
    own = {site: usage.idle_in[site] for site in waits}
    after = {site: site.traced.idle_after_ns for site in waits}
    awake_ns = usage.account["launching"] + usage.account["host"]
    scale = awake_ns / max(sum(s.traced.idle_after_ns for s in usage.doing("wait")), 1)
    saved = {site: min(own[site] + scale * after[site], held_ns(site)) for site in waits}
    left_ns = sum(own.values()) + scale * sum(after.values()) - sum(saved.values())
    spare = {site: held_ns(site) - saved[site] for site in waits}
    share = min(left_ns / max(sum(spare.values()), 1), 1)
    return {site: saved[site] + share * spare[site] for site in waits}


def pinning_saves_ns(site: Site) -> float:
    """The CPU moves pageable memory through a staging buffer, at a fraction of the link's speed."""
    copies, traced = site.copies.in_steps, site.traced
    if not copies.calls or copies.bytes < LARGE_COPY * copies.calls:
        return 0
    if not traced.pageable + traced.pinned:  # From pinned memory, an async one returns at once.
        copying_ns = site.having("async_copy").in_steps.wall_ns
    else:
        copying_ns = min(traced.copy_ns / traced.wall_ns, 1) * site.in_steps.wall_ns
    is_pageable = traced.pageable >= traced.pinned
    return max(copying_ns - copies.bytes / PINNED_BYTES_PER_NS, 0) * is_pageable


def other_waits(site: Site, usage: CudaUsage) -> str:
    """Once one wait is gone, the next takes over a part of its time."""
    names = []
    for each in usage.in_steps("wait"):
        is_regular = 2 * each.visits > min(site.visits, usage.steps.count)
        if is_regular and each is not site and not is_async(each) and not is_needed_at_once(each):
            is_beneath = each.place.inside and each.place.site == site.place.site
            names.append((each.place.inside[-1] if is_beneath else each.place).site)
    names = [name for name in dict.fromkeys(names) if name != site.place.site]
    listed = ", ".join(names[:2]) + f" and {len(names) - 2} more" * (len(names) > 2)
    return f". To save it all, also remove the waits at {listed}" if names else ""


def wait_finding(site: Site, usage: CudaUsage, saves_ns: float) -> Candidate:
    traced, cuda, cost = site.traced, usage.cuda, spent(site, usage)
    is_copy = bool(site.copies.parts)
    # Most of its calls followed no launch at all, or came long after the work had ended.
    is_repeat = sum(part.rounds for part in site.parts) < site.total.calls / 2
    if saves_ns and not is_copy and (is_repeat or traced.found_idle > traced.calls / 2):
        cost = f"{spent(site, usage, 'takes')}, with nothing to wait for"
        return at(site, usage, "idle_wait", cost, saves_ns)

    work_ns, late_ns = usage.work_ns / max(site.visits, 1), median(traced.late_ns or [0])
    # A spinning wait that loses its core is late and takes little CPU too.
    may_sleep = cuda.blocking_sync or cuda.under_exec or site.having("event_sync").parts
    if may_sleep and site.in_steps.calls and late_ns > LATE_NS:
        if late_ns > LATE_SHARE * work_ns and not cuda.under_exec:
            cost += f". Each returns about {seconds(late_ns / 1e9)} after its work"
            return at(site, usage, "late_wake", cost, usage.idle_in[site])
        saves_ns = max(saves_ns - usage.idle_in[site], 0)

    if TIME_WEIGHT * saves_ns / 1e9 > usage.exec_saves_s(site):
        cost += f". That leaves the GPU idle for about {in_a_step(saves_ns, usage)}"
        cost += other_waits(site, usage)
        kind: KindName = "small_waits" if work_ns < SMALL_WORK_NS else "no_overlap"
        found = at(site, usage, kind, cost, saves_ns)
        if any("HtoD" in part.call for part in site.parts):
            found.fix = fix_for("upload", site.place, usage.process.frameworks)
        return found
    if is_needed_at_once(site):
        cost += ". The host needs each result at once, so the wait cannot go"
    is_event = site.having("event_sync").total.cpu_ns > site.total.cpu_ns / 2
    kind = "spinning_event" if is_event and cuda.blocking_sync else "spinning_wait"
    return at(site, usage, kind, cost, saves_ns)


def waits_in_steps(usage: CudaUsage) -> Iterator[Candidate]:
    """Lists every line that waits again and again. Unlike a cost, that is the same in each run."""
    for site in usage.in_steps("wait"):
        if site.visits > 1 and (not is_async(site) or site.traced.pageable):
            yield at_place(site.place, usage, "wait_in_step", spent(site, usage), 0)


def wait_findings(usage: CudaUsage) -> Iterator[Candidate]:
    savings = savings_ns(usage)
    copies: dict[KindName, dict[Site, float]] = {"pageable_copy": {}, "unpinned_copy": {}}
    for site in usage.doing("wait"):
        saves_ns, by_pinning_ns = savings.get(site, 0), pinning_saves_ns(site)
        traced = site.traced
        # Pinned, a copy that nothing waits for holds its thread no longer.
        if is_async(site) and traced.pageable > traced.pinned + 2 * traced.then_waited:
            copies["pageable_copy"][site] = by_pinning_ns or saves_ns
        elif by_pinning_ns > saves_ns / 2:
            kind: KindName = "pageable_copy" if site.having("async_copy").parts else "unpinned_copy"
            copies[kind][site] = by_pinning_ns
        elif usage.is_after_start_up(site):
            yield wait_finding(site, usage, saves_ns)
    for kind, saved in copies.items():
        if sites := sorted(saved, key=lambda site: -saved[site]):
            cost = spent(sites[0], usage, "blocks for")
            yield together(sites, usage, kind, cost, sum(saved.values()))
