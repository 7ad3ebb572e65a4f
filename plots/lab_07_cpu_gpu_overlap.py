from synclab.catalog import (
    MODES,
    TIMELINE,
    Axis,
    Bar,
    Bars,
    Lab,
    Lanes,
    Lines,
    Panel,
    Point,
    Series,
    duration,
    table,
)
from synclab.results import Estimate, Finding, LabResult, Reading, all_of, number

LAB = Lab(
    "07_cpu_gpu_overlap", "What does a thread that waits for the GPU take from one that computes?"
)

KEPT = Axis("Speed that the worker keeps (%)")
LATE = Axis("Mean wake-up (µs)", log=True)
CORES = {"shared": "On one core", "separate": "On two cores"}


@LAB.figure("Does waiting for the GPU slow a worker down?")
def thread_d(lab: LabResult) -> list[Panel]:
    def bars(core: str) -> list[Bar]:
        return [
            Bar(f"{MODES[mode]}, {case.params['load']}", mode, case["kept_pct"])
            for mode in MODES
            for case in lab.find("thread_d", core=core, mode=mode)
        ]

    return [Bars(title, KEPT, bars(core)) for core, title in CORES.items()]


@LAB.figure("What does the worker keep, and how late does the waiter resume?")
def trade(lab: LabResult) -> list[Panel]:
    def dots(length: int) -> list[Series]:
        return [
            Series(
                f"{MODES[case.params['mode']]}, {CORES[case.params['core']][3:]}",
                case.params["mode"],
                [Point.of(case["kept_pct"].value, case["mean_wake_us"])],
            )
            for case in lab.find("trade", kernel_us=length)
        ]

    lengths = {100: "100 µs", 10_000: "10 to 20 ms"}
    return [Lines(f"Kernels of {text}", KEPT, LATE, dots(us)) for us, text in lengths.items()]


@LAB.figure("What do more and more waiters do to two workers on two cores?")
def thread_b(lab: LabResult) -> list[Panel]:
    def by_mode(metric: str) -> list[Series]:
        return [
            Series.sweep(label, mode, lab.find("thread_b", mode=mode), "waiters", metric)
            for mode, label in MODES.items()
        ]

    waiters = Axis("Waiting threads", kind="count")
    return [
        Lines("The workers", waiters, KEPT, by_mode("kept_pct")),
        Lines("The waiters", waiters, LATE, by_mode("mean_wake_us")),
    ]


@LAB.figure("Can one thread compute while its kernel runs?", TIMELINE)
def overlap(lab: LabResult) -> list[Panel]:
    return [
        Lanes(case.params["order"].replace("_", ", ").capitalize(), case.spans)
        for case in lab.find("overlap")
    ]


@LAB.summary
def sharing_a_core(lab: LabResult) -> str:
    rows = [
        [MODES[mode], f"{number(case['kept_pct'].value)}%", duration(case["mean_wake_us"].value)]
        for mode in ("spin", "yield", "blocking")
        for case in [lab.case("trade", core="shared", kernel_us=10_000, mode=mode)]
    ]
    head = ["Mode", "The worker keeps, of its speed", "The waiter is late by, on average"]
    return f"A worker shares a core with a waiter for long kernels:\n\n{table(head, rows)}"


def undisturbed(lab: LabResult) -> Finding:
    return lab.case("alone")["kept_pct"].named("a worker alone").above(90)


def kept(lab: LabResult, mode: str, length: int) -> Estimate:
    case = lab.case("trade", core="shared", kernel_us=length, mode=mode)
    return case["kept_pct"].named(f"worker, {MODES[mode]}")


def late(lab: LabResult, mode: str, length: int, core: str = "shared") -> Estimate:
    case = lab.case("trade", core=core, kernel_us=length, mode=mode)
    return case["mean_wake_us"].named(MODES[mode] + ("" if core == "shared" else ", idle core"))


def beside(lab: LabResult, load: str, mode: str = "auto", core: str = "shared") -> Estimate:
    case = lab.case("thread_d", core=core, load=load, mode=mode)
    return case["kept_pct"].named(f"worker, {load}, {MODES[mode]}, {core} core")


@LAB.claim(
    "A10",
    "On a shared core, Yield leaves a worker more time than Spin does",
    Reading.TIME,
    rule="With long kernels, the worker keeps at least 5% more of its speed.",
    holds="The scheduler shares the core evenly with a spinning thread. A yielding one hands its "
    "turn straight back.",
    fails="This scheduler gave a yielding thread as much of the core as a spinning one.",
)
def yield_is_kinder(lab: LabResult) -> Finding:
    return kept(lab, "yield", 10_000).exceeds(kept(lab, "spin", 10_000)).given(undisturbed(lab))


@LAB.claim(
    "A11",
    "On a shared core, BlockingSync is the slowest of the three to resume",
    Reading.TIME,
    rule="After long kernels, its mean wake-up is at least 5% later than both of the others'.",
    holds="Waking from sleep took longer than waiting for a turn on the core.",
    fails="The scheduler lets a thread that has slept go first, while one that spun or yielded "
    "waits for the worker's time slice to end. Compare the idle core.",
)
def blocking_is_slowest(lab: LabResult) -> Finding:
    blocking = late(lab, "blocking", 10_000)
    slowest = all_of([blocking.exceeds(late(lab, mode, 10_000)) for mode in ("spin", "yield")])
    idle = lab.values("trade", "mode", core="separate", kernel_us=10_000)
    shown = (late(lab, mode, 10_000, "separate") for mode in idle)
    return slowest.showing(*shown).given(undisturbed(lab))


@LAB.claim(
    "A12",
    "On a shared core, Yield resumes later than Spin after a short kernel",
    Reading.TIME,
    rule="After 100 µs kernels, its mean wake-up is at least 5% later.",
    holds="Each yield hands the worker a whole time slice. Spin finishes many waits in one turn.",
    fails="This scheduler came back to the yielding thread at once.",
)
def yield_resumes_later(lab: LabResult) -> Finding:
    return late(lab, "yield", 100).exceeds(late(lab, "spin", 100)).given(undisturbed(lab))


@LAB.claim(
    "A16",
    "On a shared core with 100 µs kernels, BlockingSync leaves a worker no less time "
    "than Yield does",
    Reading.TIME,
    rule="The worker does not keep 5% or more of extra speed under Yield.",
    holds="Sleeping and waking for each kernel took little from the worker.",
    fails="BlockingSync takes the core for each kernel. Yield leaves more only because it drives "
    "far fewer kernels: see how late it resumes.",
)
def blocking_is_as_kind(lab: LabResult) -> Finding:
    no_less = ~kept(lab, "yield", 100).exceeds(kept(lab, "blocking", 100))
    return no_less.showing(late(lab, "yield", 100)).given(undisturbed(lab))


@LAB.claim(
    "B4",
    "By default, two threads that only drive the GPU take much of two cores from two workers",
    Reading.TIME,
    rule="The workers lose over 25% of their speed.",
    holds="To the scheduler a spinning waiter is one more busy thread, with a right to its share.",
    fails="The default wait left the cores to the workers.",
)
def waiters_take_cores(lab: LabResult) -> Finding:
    workers = lab.case("thread_b", mode="auto", waiters=2)["kept_pct"].named("the workers keep")
    return workers.below(75).given(undisturbed(lab))


@LAB.claim(
    "B6",
    "Launch, compute on the CPU, then copy back: the two computations overlap",
    Reading.TIME,
    rule="With 10 ms of each, copying back before computing takes at least 5% longer.",
    holds="The launch returns at once, and nothing waits until the copy.",
    fails="The kernel did not run while the CPU computed.",
)
def computations_overlap(lab: LabResult) -> Finding:
    in_turn = lab.case("overlap", order="launch_copy_compute")["total_us"].named("in turn")
    together = lab.case("overlap", order="launch_compute_copy")["total_us"].named("overlapped")
    return in_turn.exceeds(together)


@LAB.claim(
    "D1",
    "By default, for the same number of launches, longer kernels slow a worker on that core more",
    Reading.TIME,
    rule="The worker is at least 5% faster beside kernels of 1 µs than beside kernels of 50 µs.",
    holds="The waiter spins for as long as the kernels run, so their length is its CPU time.",
    fails="The kernels' length made no difference to the worker.",
)
def longer_kernels_cost_more(lab: LabResult) -> Finding:
    return beside(lab, "light").exceeds(beside(lab, "heavy")).given(undisturbed(lab))


@LAB.claim(
    "D3",
    "Whatever the mode, the worker keeps about its speed only if there is a second core",
    Reading.TIME,
    rule="Beside heavy kernels on one core, it keeps under 90% of its speed in every mode.",
    holds="Every mode took over a tenth of the shared core.",
    fails="In at least one mode the waiter gives the shared core up, and the worker keeps it.",
)
def only_a_second_core_helps(lab: LabResult) -> Finding:
    slowed = all_of([beside(lab, "heavy", mode).below(90) for mode in MODES])
    return slowed.given(undisturbed(lab))


@LAB.claim(
    "D5",
    "By default, one launch in place of 1,000 heavy ones gives the worker its time back",
    Reading.TIME,
    rule="Beside the one fused kernel on a shared core, it keeps over 90% of its speed.",
    holds="The one long wait left the core to the worker.",
    fails="The time goes into the wait, and not into the launches. One long wait spins as well.",
)
def fusing_helps_the_worker(lab: LabResult) -> Finding:
    return beside(lab, "fused").above(90).showing(beside(lab, "heavy")).given(undisturbed(lab))
