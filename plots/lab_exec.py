from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from synclab.catalog import Axis, Bar, Bars, Lab, Panel, Target, duration
from synclab.results import Case, Estimate, LabResult, Missing, Run, number

LAB = Lab("exec", "What does synclab exec do to ordinary programs?", by_default=False)

# Its name, the most time that exec may take over the plain run's, and its limit on CPU: so many
# points over that of another way, or of none.
PROGRAMS = {
    "resnet_graph": ("ResNet-50 as a graph, batch 1", 1.01, "blocking", 3),
    "resnet_inference": ("ResNet-50 inference, batch 64", 1.01, "blocking", 3),
    "resnet_training": ("ResNet-50 training, batch 64", 1.01, "blocking", 3),
    "solver": ("C++ solver, a sync a kernel", 1.01, "blocking", 3),
    "cupy": ("CuPy, three waits a step", 1.02, "blocking", 3),
    "full_queue": ("Matrix products, full queue", 1.01, "", 10),
    "short_waits": ("C++ solver, short kernels", 1.03, "plain", 2),
    "gpt2": ("GPT-2 decoding", 1.03, "plain", 2),
    "jax": ("JAX, a small network", 1.03, "plain", 2),
}
SERVER = "A server with rare short requests"
WAYS = {
    "plain": ("plain", "spin"),
    "blocking": ("BlockingSync", "blocking"),
    "exec": ("synclab exec", "adaptive"),
}


def value(lab: LabResult, program: str, way: str, metric: str) -> Estimate:
    return lab.case("steps", program=program, way=way)[metric]


def over_plain(lab: LabResult, program: str, way: str) -> Estimate:
    plain = value(lab, program, "plain", "step_us")
    return value(lab, program, way, "step_us").over(plain, "time over plain")


@LAB.figure(
    "How much CPU does each program take?", "The whole process. Thin lines span the processes."
)
def cpu(lab: LabResult) -> list[Panel]:
    def bars(way: str, look: str) -> list[Bar]:
        cases = lab.find("steps", way=way)
        return [Bar(PROGRAMS[c.params["program"]][0], look, c["cpu_pct"]) for c in cases]

    share = Axis("% of a core")
    return [Bars(name, share, bars(way, look)) for way, (name, look) in WAYS.items()]


@LAB.figure(
    "How much longer does a step take than in the plain run?", "Thin lines span the processes."
)
def time(lab: LabResult) -> list[Panel]:
    def bar(program: str, way: str) -> Bar:
        extra = tuple(100 * (ratio - 1) for ratio in over_plain(lab, program, way).values)
        return Bar(f"{PROGRAMS[program][0]}: {WAYS[way][0]}", WAYS[way][1], Estimate("", extra))

    ran = lab.values("steps", "program")
    bars = [bar(program, way) for program in ran for way in ("blocking", "exec")]
    return [Bars("", Axis("Time beyond the plain run's (%)"), bars)]


def requests(case: Case, metric: str) -> list[float]:
    """Returns the time of each of the server's short or long requests, from all processes."""
    if metric not in case.samples:
        raise Missing(f"{case.name} has no raw samples of {metric}")
    return case.pooled(metric)


def percentile(case: Case, metric: str, rank: int) -> float:
    return float(np.percentile(requests(case, metric), rank))


@LAB.figure(
    "How long does a server's rare short request take?",
    "Four threads serve kernels of 10 ms, and 3 in 100 of 100 µs. All processes are pooled.",
)
def server(lab: LabResult) -> list[Panel]:
    cases = [(*WAYS[way], lab.case("server", way=way)) for way in WAYS]
    times = [
        Bar(f"{name}: p{rank}", look, Estimate("", (percentile(case, "short_us", rank),)))
        for rank in (50, 99)
        for name, look, case in cases
    ]
    shares = [Bar(name, look, case["cpu_pct"]) for name, look, case in cases]
    return [
        Bars("Short requests", Axis("Launch to return (µs)"), times),
        Bars("CPU", Axis("% of a core"), shares),
    ]


@LAB.summary
def graph(lab: LabResult) -> str:
    parts = [
        f"{duration(value(lab, 'resnet_graph', way, 'step_us').value)} at "
        f"{number(value(lab, 'resnet_graph', way, 'cpu_pct').value)}% ({name})"
        for way, (name, _) in WAYS.items()
    ]
    return f"A step of ResNet-50 as a graph takes {', '.join(parts)} of a core."


@LAB.summary
def outputs(lab: LabResult) -> str:
    def agree(program: str, way: str) -> bool:
        return min(value(lab, program, way, "same_output").values) == 1

    if not (ran := lab.values("steps", "program")):
        raise Missing("no program ran")
    steady = [program for program in ran if agree(program, "plain")]
    same = sum(agree(program, "exec") for program in steady)
    return (
        f"Of {len(ran)} programs, {len(steady)} give one output in every plain run, and {same} of "
        "those give it bit for bit under synclab exec."
    )


@LAB.summary
def tail(lab: LabResult) -> str:
    try:
        cases = {name: lab.case("server", way=way) for way, (name, _) in WAYS.items()}
        parts = [
            f"{duration(percentile(case, 'short_us', 99))} at {number(case['cpu_pct'].value)}% "
            f"of a core ({name}, {len(case.pooled('short_us'))} requests)"
            for name, case in cases.items()
        ]
    except Missing:
        return "The server's rare short requests were not measured in this run."
    return f"The p99 of the server's rare short requests is {', '.join(parts)}."


@LAB.summary
def busy_host(lab: LabResult) -> str:
    try:
        parts = [
            f"{duration(lab.case('busy_host', way=way)['step_us'].value)} ({name})"
            for way, (name, _) in WAYS.items()
        ]
    except Missing:
        return "The busy host was not measured in this run."
    return f"On two cores shared with two busy loops, the solver's step takes {', '.join(parts)}."


@LAB.aim
def server_aims(run: Run) -> Iterator[Target]:
    ours, blocking = (run.lab(LAB.name).case("server", way=way) for way in ("exec", "blocking"))
    limit = blocking["cpu_pct"].value + 3
    yield Target(SERVER, "CPU within 3 points of BlockingSync's", ours["cpu_pct"].value, limit, "%")
    aim = "p99 of the short requests no later than BlockingSync's"
    yield Target(
        SERVER, aim, percentile(ours, "short_us", 99), percentile(blocking, "short_us", 99), "µs"
    )


@LAB.aim
def aims(run: Run) -> Iterator[Target]:
    lab = run.lab(LAB.name)
    for program, (name, most, rival, points) in PROGRAMS.items():
        with suppress(Missing):
            extra = 100 * (over_plain(lab, program, "exec").value - 1)
            yield Target(name, "time over plain's", extra, round(100 * (most - 1)), "%")
            limit = points + (value(lab, program, rival, "cpu_pct").value if rival else 0)
            aim = f"CPU within {points} points of {WAYS[rival][0]}'s" if rival else "CPU"
            yield Target(name, aim, value(lab, program, "exec", "cpu_pct").value, limit, "%")
