"""The processes that have ended, in bounded room."""

from synclab.profile.ledger import Row

MAX_PROCESSES = 64
MAX_WITH_WINDOWS = 8
MAX_SITES = 4096


def add_counts(total: Row, more: Row) -> None:
    for key, counts in more.items():
        if isinstance(counts, list):
            total[key] = [a + b for a, b in zip(total[key], counts, strict=True)]
    total["last_call"] = max(total["last_call"], more["last_call"])


def identity(site: Row) -> tuple[str, ...]:
    return site["call"], site["how"], site["place"]["site"], site["place"]["beneath"]


class Ended:
    """Keeps the largest. The others' CUDA calls are added up, as those of one process."""

    def __init__(self) -> None:
        self.kept: list[Row] = []
        self.rest: Row | None = None
        self.left_out = 0
        self.cpu_s = 0.0

    def rows(self) -> list[Row]:
        return [*self.kept, *filter(None, [self.rest])]

    def add(self, row: Row) -> None:
        self.cpu_s += row["cpu_s"]
        self.kept = sorted([*self.kept, row], key=lambda kept: -kept["cpu_s"])
        for cuda in [kept["cuda"] for kept in self.kept if kept["cuda"]][MAX_WITH_WINDOWS:]:
            cuda["windows"] = cuda["windows"][-1:]
        if len(self.kept) > MAX_PROCESSES:
            self.left_out += 1
            if (smallest := self.kept.pop())["cuda"] and smallest["cuda"]["threads"]:
                self.fold(smallest)

    def fold(self, row: Row) -> None:
        threads, sites = row["cuda"]["threads"], row["cuda"]["sites"]
        if not self.rest:
            self.rest = row | {"name": "the others", "pid": 0, "cpu_s": 0, "threads": []}
            self.rest["cuda"] = row["cuda"] | {"threads": [threads[0] | {"tid": 0}]}
            threads, sites = threads[1:], []
        cuda = self.rest["cuda"]
        for thread in threads:
            add_counts(cuda["threads"][0], thread)
        known = {identity(site): site for site in cuda["sites"]}
        for site in sites:
            if identity(site) in known:
                add_counts(known[identity(site)], site)
            elif len(cuda["sites"]) < MAX_SITES:
                cuda["sites"].append(site)
