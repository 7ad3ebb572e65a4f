"""The CPU that `synclab exec` would save. docs/profile.md holds this against measurements."""

from synclab.profile.sites import MEMORY, SLOW_LAUNCH, WAIT, Site

# What is left of a wait under exec: its wake-ups and its last stretch, and looks along the way.
WAIT_NS, SHARE_OF_WAIT = 25_000, 0.04
# The more the host does between two waits, the longer the last stretch is, and the colder its code.
SHARE_OF_OWN_WORK, MAX_FOR_OWN_WORK_NS = 0.6, 100_000
LAUNCH_NS = 15_000  # Into a full queue, where several share one sleep.
FREE_NS = 300_000  # The driver's own work.
PAGEABLE_BYTES_PER_NS = 8  # The CPU copies these itself.


def saved_by_exec_s(site: Site, own_work_ns: float) -> float:
    """`own_work_ns` is the host's mean time from one wait to the next."""
    if site.does == MEMORY:
        site = site.having("free")
    if site.does not in (WAIT, MEMORY, SLOW_LAUNCH):
        return 0
    wait_ns = WAIT_NS + min(SHARE_OF_OWN_WORK * own_work_ns, MAX_FOR_OWN_WORK_NS)
    cost_ns = {WAIT: wait_ns, MEMORY: FREE_NS, SLOW_LAUNCH: LAUNCH_NS}[site.does]
    saved_ns = 0.0
    for part in site.parts:
        lengths = (1000 * 2**bucket for bucket in range(len(part["lengths"])))
        left_ns = sum(n * min(ns, cost_ns) for n, ns in zip(part["lengths"], lengths, strict=True))
        if site.does != SLOW_LAUNCH:
            left_ns += SHARE_OF_WAIT * sum(part["wall_ns"])
        if site.seen.pageable >= site.seen.pinned:
            left_ns += sum(part["bytes"]) / PAGEABLE_BYTES_PER_NS
        saved_ns += max(sum(part["cpu_ns"]) - left_ns, 0)
    return saved_ns / 1e9
