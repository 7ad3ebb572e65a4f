"""The CPU that `synclab exec` would save. docs/profile.md holds this against measurements."""

from synclab.profile.analysis.sites import Site

# What is left of a wait under exec: its wake-ups and its last stretch, and looks along the way.
WAIT_NS, SHARE_OF_WAIT = 25_000, 0.04
# The more the host does between two waits, the longer the last stretch is, and the colder its code.
SHARE_OF_OWN_WORK, MAX_FOR_OWN_WORK_NS = 0.6, 100_000
LAUNCH_NS = 15_000  # Into a full queue, where several share one sleep.
FREE_NS = 300_000  # The driver's own work.
PAGEABLE_BYTES_PER_NS = 8  # The CPU copies these itself.


def saved_by_exec_s(site: Site, own_work_ns: float) -> float:
    """`own_work_ns` is the host's mean time from one wait to the next."""
    if site.does == "memory":
        site = site.having("free")
    if site.does not in ("wait", "memory", "slow_launch"):
        return 0
    wait_ns = WAIT_NS + min(SHARE_OF_OWN_WORK * own_work_ns, MAX_FOR_OWN_WORK_NS)
    cost_ns = {"wait": wait_ns, "memory": FREE_NS, "slow_launch": LAUNCH_NS}[site.does]
    saved_ns = 0.0
    for part in site.parts:
        lengths = (1000 * 2**bucket for bucket in range(len(part.lengths)))
        left_ns = sum(n * min(ns, cost_ns) for n, ns in zip(part.lengths, lengths, strict=True))
        if site.does != "slow_launch":
            left_ns += SHARE_OF_WAIT * part.wall_ns.total
        if site.traced.pageable >= site.traced.pinned:
            left_ns += part.bytes.total / PAGEABLE_BYTES_PER_NS
        saved_ns += max(part.cpu_ns.total - left_ns, 0)
    return saved_ns / 1e9
