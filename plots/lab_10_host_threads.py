from synclab.catalog import MODES, Axis, Bar, Bars, Lab, Lines, Panel, Point, Series, duration
from synclab.results import Estimate, LabResult, Missing, Reading, number

LAB = Lab("10_host_threads", "What do host threads that share a GPU do to one another?")

NEIGHBOURS = {
    "nothing": "no further call",
    "spinning_wait": "a wait that spins",
    "blocking_wait": "a wait that sleeps",
    "query_loop": "a query loop",
    "pageable_copy": "a pageable copy",
    "stream_ordered": "cudaMallocAsync, cudaFreeAsync",
    "malloc_free": "cudaMalloc, cudaFree",
    "pinned": "cudaMallocHost, cudaFreeHost",
    "module_load": "a module's load and unload",
}
CROWDS = {
    "nothing": ("no further call", "plain"),
    "spinning_wait": ("a wait that spins", "spin"),
    "pageable_copy": ("a pageable copy", "first"),
    "stream_callback": ("cudaStreamAddCallback", "callback"),
    "host_function": ("cudaLaunchHostFunc", "second"),
}
WAYS = {
    "one_stream": ("one stream", "first"),
    "stream_each": ("a stream each", "second"),
    "per_thread": ("per-thread default", "fourth"),
    "graphs": ("graphs of 50", "third"),
}
WAITS = {mode: MODES[mode] for mode in ("spin", "yield", "blocking")} | {"adaptive": "Waiter"}
THREADS = Axis("Threads", log=True, kind="count")
STALL = 10  # A tail this many times the undisturbed one is a stall.


def tail_us(lab: LabResult, neighbour: str) -> float:
    return lab.case("beside", neighbour=neighbour).tail("launch_us")[0]


@LAB.figure(
    "How long does a launch take, while another thread makes this call?",
    "The other thread runs a kernel of 1 ms in its own stream. Thin lines span the repetitions.",
)
def beside(lab: LabResult) -> list[Panel]:
    cases = {name: found[0] for name in NEIGHBOURS if (found := lab.find("beside", neighbour=name))}
    time = Axis("The launch call", log=True, kind="time", shared=True)
    medians = [Bar(NEIGHBOURS[name], "second", case["launch_us"]) for name, case in cases.items()]
    tails = {name: case.tail("launch_us") for name, case in cases.items() if case.samples}
    bars = [
        Bar(NEIGHBOURS[name], "first", Estimate("", (tail[0],))) for name, tail in tails.items()
    ]
    kinds = ", ".join(dict.fromkeys(kind for _, kind in tails.values()))
    return [Bars("Median", time, medians), Bars(f"Tail ({kinds})", time, bars)]


@LAB.figure(
    "How long does a launch take, while all the other threads make this call?",
    "Each of them runs kernels of 1 ms in its own stream. Thin lines span the repetitions.",
)
def many(lab: LabResult) -> list[Panel]:
    cases = {name: lab.find("many", neighbour=name) for name in CROWDS}

    def tails(name: str) -> list[Point]:
        sampled = (case for case in cases[name] if case.samples)
        found = {float(case.params["threads"]): case.tail("launch_us")[0] for case in sampled}
        return [Point(threads, us, us, us) for threads, us in found.items()]

    time = Axis("The launch call", log=True, kind="time", shared=True)
    medians = [Series.sweep(*CROWDS[name], cases[name], "threads", "launch_us") for name in CROWDS]
    return [
        Lines("Median", THREADS, time, medians),
        Lines("Tail", THREADS, time, [Series(*CROWDS[name], tails(name)) for name in CROWDS]),
    ]


@LAB.figure("Do more threads launch more kernels?")
def scaling(lab: LabResult) -> list[Panel]:
    def series(metric: str) -> list[Series]:
        return [
            Series.sweep(label, look, lab.find("scaling", way=way), "threads", metric)
            for way, (label, look) in WAYS.items()
        ]

    return [
        Lines(
            "All threads together",
            THREADS,
            Axis("Empty kernels a ms", log=True),
            series("kernels_per_ms"),
        ),
        Lines("What that takes", THREADS, Axis("CPU (% of a core)", log=True), series("cpu_pct")),
    ]


@LAB.figure("What do several waiting threads cost on one core?")
def crowd(lab: LabResult) -> list[Panel]:
    def series(metric: str) -> list[Series]:
        return [
            Series.sweep(label, way, lab.find("crowd", way=way), "threads", metric)
            for way, label in WAITS.items()
        ]

    step = Axis("Launch and wait", log=True, kind="time")
    return [
        Lines("A step with a kernel of 1 ms", THREADS, step, series("step_us")),
        Lines("What that takes", THREADS, Axis("CPU (% of a core)"), series("cpu_pct")),
    ]


@LAB.figure(
    "What do two processes cost on one core and one GPU?",
    "Each launches a kernel that takes 1 ms alone, and waits for it. A bar is one series.",
)
def processes(lab: LabResult) -> list[Panel]:
    def bars(metric: str) -> list[Bar]:
        return [
            Bar(f"{label}, {name}", way, case[metric])
            for way, label in WAITS.items()
            for count, name in ((1, "alone"), (2, "two"))
            for case in lab.find("processes", way=way, processes=count)
        ]

    return [
        Bars("A step", Axis("µs"), bars("step_us")),
        Bars("All the CPU", Axis("% of a core"), bars("cpu_pct")),
    ]


@LAB.tip(Reading.TIME)
@LAB.summary
def stalls(lab: LabResult) -> str:
    usual_us = tail_us(lab, "nothing")
    tails = {name: tail_us(lab, name) for name in lab.values("beside", "neighbour")}
    slow = [f"{NEIGHBOURS[n]} ({duration(us)})" for n, us in tails.items() if us > STALL * usual_us]
    return (
        f"The tail of a launch is {duration(usual_us)}. These calls of another thread make it over "
        f"{STALL} times that: {'; '.join(slow) or 'none'}."
    )


@LAB.summary
def harmless(lab: LabResult) -> str:
    names = (name for name in lab.values("beside", "neighbour") if name != "nothing")
    most_us = STALL * tail_us(lab, "nothing")
    quick = [NEIGHBOURS[name] for name in names if tail_us(lab, name) <= most_us]
    return f"These do not: {'; '.join(quick) or 'none'}."


@LAB.summary
def among_many(lab: LabResult) -> str:
    tails = (
        f"{duration(lab.case('many', neighbour=name, threads=16).tail('launch_us')[0])} for {label}"
        for name, (label, _) in CROWDS.items()
    )
    return f"Beside 15 other threads, the tail of a launch is {', '.join(tails)}."


@LAB.summary
def scales(lab: LabResult) -> str:
    def rate(way: str, threads: int) -> str:
        return number(lab.case("scaling", way=way, threads=threads)["kernels_per_ms"].value)

    return (
        f"With a stream each, one thread launches {rate('stream_each', 1)} kernels a ms, and "
        f"16 launch {rate('stream_each', 16)}. One thread with graphs reaches {rate('graphs', 1)}."
    )


@LAB.summary
def host_functions(lab: LabResult) -> str:
    def fate(work: str) -> str:
        case = lab.case("behind", work=work)
        if (outcome := case.fact("held_up", "held up").outcome) is None:
            raise Missing("the repetitions disagree")
        return (
            f"{'waits for it' if outcome else 'does not wait'} ({duration(case['delay_us'].value)})"
        )

    return (
        f"While one stream's host function takes 20 ms, another stream's {fate('host_function')}, "
        f"and that stream's kernel {fate('kernel')}."
    )


@LAB.summary
def crowded(lab: LabResult) -> str:
    steps = (
        f"{duration(lab.case('crowd', way=way, threads=8)['step_us'].value)} ({label})"
        for way, label in WAITS.items()
    )
    return f"With eight threads on one core, a step with a kernel of 1 ms takes {', '.join(steps)}."
