from synclab.catalog import (
    MODES,
    Axis,
    Bar,
    Bars,
    Lab,
    Lines,
    Panel,
    Series,
    duration,
    table,
)
from synclab.results import Case, Estimate, LabResult, Missing, Reading, number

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


def tail_of(case: Case) -> Estimate:
    return Estimate("", (case.tail("launch_us")[0],))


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
    sampled = {name: case for name, case in cases.items() if case.samples}
    bars = [Bar(NEIGHBOURS[name], "first", tail_of(case)) for name, case in sampled.items()]
    kinds = ", ".join(dict.fromkeys(case.tail("launch_us")[1] for case in sampled.values()))
    return [Bars("Median", time, medians), Bars(f"Tail ({kinds})", time, bars)]


@LAB.figure(
    "How long does a launch take, while all the other threads make this call?",
    "Each of them runs kernels of 1 ms in its own stream. Thin lines span the repetitions.",
)
def many(lab: LabResult) -> list[Panel]:
    time = Axis("The launch call (µs)", shared=True)

    def panel(threads: object, is_tail: bool) -> Bars:
        bars = [
            Bar(*CROWDS[case.params["neighbour"]], tail_of(case) if is_tail else case["launch_us"])
            for case in lab.find("many", threads=threads)
            if case.samples or not is_tail
        ]
        return Bars(f"{'Tail' if is_tail else 'Median'}, {threads} threads", time, bars)

    if not (counts := sorted({int(case.params["threads"]) for case in lab.find("many")})):
        return []
    return [panel(counts[-1], False), *(panel(n, True) for n in sorted({counts[0], counts[-1]}))]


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
def stalling_calls(lab: LabResult) -> str:
    most_us = STALL * tail_us(lab, "nothing")
    slow = [NEIGHBOURS[n] for n in lab.values("beside", "neighbour") if tail_us(lab, n) > most_us]
    return (
        f"These calls make another thread's slowest launches over {STALL} times as slow: "
        f"{'; '.join(slow) or 'none'}."
    )


@LAB.summary
def stalls(lab: LabResult) -> str:
    most_us = STALL * tail_us(lab, "nothing")
    rows = [
        [label, duration(us), "**yes**" if us > most_us else "no"]
        for name, label in NEIGHBOURS.items()
        if lab.find("beside", neighbour=name)
        for us in [tail_us(lab, name)]
    ]
    head = ["The other thread's call", "The tail of a launch", "A stall?"]
    rule = f"A call stalls launches if it makes their tail over {STALL} times as long:"
    return f"{rule}\n\n{table(head, rows)}"


@LAB.summary
def among_many(lab: LabResult) -> str:
    rows = [
        [label, duration(lab.case("many", neighbour=name, threads=16).tail("launch_us")[0])]
        for name, (label, _) in CROWDS.items()
    ]
    head = ["Their call", "The tail of a launch"]
    return f"One thread launches beside 15 others:\n\n{table(head, rows)}"


@LAB.summary
def scales(lab: LabResult) -> str:
    rows = [
        [label, number(lab.case("scaling", way=way, threads=threads)["kernels_per_ms"].value)]
        for label, way, threads in (
            ("One thread", "stream_each", 1),
            ("16 threads, with a stream each", "stream_each", 16),
            ("One thread, with graphs", "graphs", 1),
        )
    ]
    return f"The rate of empty kernels:\n\n{table(['Launched by', 'Kernels in 1 ms'], rows)}"


@LAB.summary
def host_functions(lab: LabResult) -> str:
    def row(work: str, label: str) -> list[str]:
        case = lab.case("behind", work=work)
        if (outcome := case.fact("held_up", "held up").outcome) is None:
            raise Missing("the repetitions disagree")
        return [label, "yes" if outcome else "no", duration(case["delay_us"].value)]

    rows = [row("host_function", "A host function"), row("kernel", "A kernel")]
    head = ["Work in another stream", "Waits for it?", "Runs after"]
    return f"One stream's host function takes 20 ms:\n\n{table(head, rows)}"


@LAB.summary
def crowded(lab: LabResult) -> str:
    rows = [
        [label, duration(lab.case("crowd", way=way, threads=8)["step_us"].value)]
        for way, label in WAITS.items()
    ]
    head = ["Way of waiting", "A step takes"]
    return f"Eight threads on one core each wait for kernels of 1 ms:\n\n{table(head, rows)}"
