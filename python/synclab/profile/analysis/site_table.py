"""The profile's table of sites."""

from collections.abc import Iterator

from synclab.profile.analysis.model import ProfileSite
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.analysis.wait_findings import savings_ns


def launch_cost_s(usage: CudaUsage) -> float:
    """Gives a launch's mean length, from the untraced ones in the loop if there are any."""
    if usage.launches.running:
        return usage.launch_ns.running / usage.launches.running / 1e9
    return (usage.launch_ns.start_up + usage.launch_ns.traced) / max(usage.launches.total, 1) / 1e9


def sites_in(usage: CudaUsage) -> Iterator[ProfileSite]:
    idle_ns = usage.idle_in | savings_ns(usage)
    traced_launches = sum(site.traced.calls for site in usage.doing("launch"))
    for site in usage.sites:
        if site.does in ("pause", "failure"):
            continue
        place = site.place
        calls, wall_s, cpu_s = site.total.calls, site.total.wall_ns / 1e9, site.total.cpu_ns / 1e9
        if site.does == "launch":  # Its share of those that the windows saw.
            share = site.traced.calls / traced_launches if traced_launches else 0
            calls = round(share * usage.launches.total)
            wall_s = cpu_s = share * usage.launches.total * launch_cost_s(usage)
        elif site.does == "slow_launch" and (overhead_s := usage.graph_overhead_s(site)):
            wall_s, cpu_s = max(wall_s - overhead_s, 0), max(cpu_s - overhead_s, 0)
        yield ProfileSite(
            site=place.site,
            file=place.file,
            line=place.line,
            function=place.function,
            source=place.source,
            beneath=place.beneath,
            called=place.called,
            is_users=place.is_users,
            callers=[caller.site for caller in place.callers],
            does=site.does,
            cuda_calls=site.cuda_calls,
            is_estimate=site.does == "launch",
            calls=round(calls),
            wall_s=wall_s,
            cpu_s=cpu_s,
            gpu_idle_s=idle_ns[site] / 1e9 if site.traced.calls and site in idle_ns else None,
        )


def merged_sites(sites: list[ProfileSite]) -> list[ProfileSite]:
    """The processes of one job run the same lines."""
    merged: dict[tuple[str, ...], ProfileSite] = {}
    for site in sites:
        key = site.site, site.beneath, site.does, *site.callers
        if (first := merged.setdefault(key, site)) is not site:
            first.calls += site.calls
            first.wall_s += site.wall_s
            first.cpu_s += site.cpu_s
            if site.gpu_idle_s is not None:
                first.gpu_idle_s = (first.gpu_idle_s or 0) + site.gpu_idle_s
    return sorted((site for site in merged.values() if site.calls), key=lambda site: -site.wall_s)
