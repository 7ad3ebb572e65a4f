"""The CPU quota of a process's control group, and how often the group has run into it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Quota:
    folder: Path
    cores: float
    period_s: float

    def throttled(self) -> tuple[int, float]:
        """Gives the throttled periods so far, and their seconds, added up over the cores."""
        with suppress(OSError, ValueError):
            lines = (self.folder / "cpu.stat").read_text().splitlines()
            counts = {name: int(count) for name, count in map(str.split, lines)}
            seconds = counts.get("throttled_usec", 0) / 1e6 + counts.get("throttled_time", 0) / 1e9
            return counts.get("nr_throttled", 0), seconds
        return 0, 0


def quota_in(folder: Path) -> Quota | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # "max" is no number.
            most, period = map(int, " ".join((folder / n).read_text() for n in names).split())
            return Quota(folder, most / period, period / 1e6) if most > 0 else None
    return None


def find_quota(pid: int, system: Path = Path("/")) -> Quota | None:
    """Finds the tightest quota of a group and its parents. A container's own is the top one."""
    folders = []
    with suppress(OSError):
        for line in (system / f"proc/{pid}/cgroup").read_text(errors="replace").splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                top = system / "sys/fs/cgroup" / ("cpu" if controllers else "")
                inner = Path(group.lstrip("/"))
                folders += [top / path for path in (inner, *inner.parents)]
    return min(filter(None, map(quota_in, folders)), key=lambda quota: quota.cores, default=None)
