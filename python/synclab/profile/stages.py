"""When a process's start-up was over, and when it stopped using the GPU."""

from dataclasses import dataclass

from synclab.profile.ledger import Row

# An interpreter takes this long to exit, at most. What a process burns beyond it is its own doing.
EXIT_S, PYTHON_EXIT_S = 0.5, 3
LASTING = 0.2  # Of the time for which the longest loop ran.


@dataclass(frozen=True)
class Stages:
    """Times on the recording's clock."""

    loop_began_ns: int
    loop_ended_ns: int
    exit_s: float  # The most that counts as its exit.
    at_loop_start: dict[str, float]  # Each thread's CPU outside CUDA by then.
    at_loop_end: dict[str, float]

    @property
    def loop_s(self) -> float:
        return max(self.loop_ended_ns - self.loop_began_ns, 0) / 1e9

    def start_up_and_exit_s(self, tid: int, outside_s: float) -> float:
        start_up_s = max(self.at_loop_start.get(str(tid), 0), 0)
        later_s = outside_s - max(self.at_loop_end.get(str(tid), 0), start_up_s)
        return min(start_up_s + min(max(later_s, 0), self.exit_s), outside_s)


def stages_of(process: Row, recording: Row) -> Stages:
    """Setting up has loops too. The program's own is the first that lasted."""
    cuda, began_ns, ended_ns = process["cuda"], recording["began_ns"], recording["ended_ns"]
    if not cuda or not cuda["first_launch"]:
        return Stages(began_ns, began_ns, 0, {}, {})
    lives = [(s["looping"], s["last_call"] - s["looping"]) for s in cuda["sites"] if s["looping"]]
    longest_ns = max((length for _, length in lives), default=0)
    lasting = (since for since, length in lives if length >= LASTING * longest_ns)
    first_ns = min(lasting, default=cuda["first_launch"])
    last_ns = max(ended_ns if t["in_since"] else t["last_call"] for t in cuda["threads"])
    noted_ns, at_end = cuda["when_last_active"]
    later = [outside for when_ns, outside in cuda["history"] if when_ns >= first_ns]
    at_start = {} if first_ns < began_ns else (later or [at_end])[0]
    has_ended = process["has_ended"] or recording["state"] == "ended"
    exit_s = (PYTHON_EXIT_S if cuda["python"] else EXIT_S) * has_ended
    late_s = max(noted_ns - last_ns, 0) / 1e9  # The exit may have begun before that sample.
    at_end = {tid: cpu_s - late_s for tid, cpu_s in at_end.items()}
    return Stages(max(first_ns, began_ns), min(last_ns, ended_ns), exit_s, at_start, at_end)
