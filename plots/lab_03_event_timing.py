from dataclasses import replace

from synclab.catalog import (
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
    words,
)
from synclab.results import Finding, LabResult, Missing, Reading, all_of, number

LAB = Lab("03_event_timing", "How long did the kernel take, and what do two events really measure?")

METHODS = {
    "host_no_sync": "host clock, no sync",
    "host_sync": "host clock, with a sync",
    "clock": "clock(), spinning",
    "clock_blocking": "clock(), BlockingSync",
    "events": "events",
    "gated_events": "events behind a gate",
    "gated_less_zero": "the same, minus an empty kernel",
}
SEQUENCES = {
    "kernel_cpu": "Kernel, CPU function",
    "kernel_cpu_kernel": "Kernel, CPU function, kernel",
    "kernel_sync_cpu_kernel": "The same, with a sync after the first kernel",
}
VERSIONS = {"faulty": "first", "fixed": "third"}


@LAB.figure("What does one kernel read as, by each method?")
def methods(lab: LabResult) -> list[Panel]:
    def readings(length: int) -> list[Bar]:
        cases = lab.find("methods", kernel_us=length)
        return [Bar(METHODS[case.params["method"]], "second", case["read_us"]) for case in cases]

    return [
        Bars(f"A kernel of {duration(length)}", Axis("Reading (µs)"), readings(length))
        for length in (1, 10, 1000)
    ]


@LAB.figure("Whose time do two events measure, with CPU work between them?")
def cpu_between(lab: LabResult) -> list[Panel]:
    labels = {"faulty": "second event after the CPU work", "fixed": "second event before it"}
    series = [
        Series.sweep(labels[name], look, lab.find("cpu_between", version=name), "cpu_us", "read_us")
        for name, look in VERSIONS.items()
    ]
    x, y = Axis("Length of the CPU work", kind="time"), Axis("Reading", kind="time")
    return [Lines("The kernel takes 10 ms", x, y, series)]


@LAB.figure("How far off is each pitfall, and its fix?")
def pitfalls(lab: LabResult) -> list[Panel]:
    long = [
        Bar(", ".join(map(words, c.params.values())), VERSIONS[c.params["version"]], c["read_us"])
        for c in lab.find("pitfalls")
    ]
    cold = [
        Bar(label, look, replace(case[metric], values=tuple(case.pooled(metric))))
        for case in lab.find("cold")
        for label, look, metric in (
            ("first launch", "first", "first_us"),
            ("warmed up", "third", "warmed_up_us"),
        )
    ]
    reading = Axis("Reading", kind="time")
    return [Bars("A kernel of 10 ms", reading, long), Bars("A kernel of 10 µs", reading, cold)]


@LAB.figure("How large is each method's error?")
def error(lab: LabResult) -> list[Panel]:
    looks = {"host_sync": "first", "events": "fourth"}
    looks |= {"gated_events": "second", "gated_less_zero": "third"}
    series = [
        Series(
            METHODS[method],
            look,
            [
                Point.of(float(case.params["kernel_us"]), case["error_us"])
                for case in lab.find("methods", method=method)
            ],
        )
        for method, look in looks.items()
    ]
    x = Axis("Length of the kernel", log=True, kind="time")
    return [Lines("", x, Axis("Reading less the kernel's own clock (µs)"), series)]


@LAB.figure("A kernel is 1 unit and a CPU function 10. What lies between two events?", TIMELINE)
def thread_e(lab: LabResult) -> list[Panel]:
    return [
        Lanes(f"{SEQUENCES[case.params['steps']]}: {case['units'].value:.1f} units", case.spans)
        for case in lab.find("sequence")
    ]


@LAB.summary
def best_method(lab: LabResult) -> str:
    events, gated = (
        lab.case("methods", method=method, kernel_us=10)["error_us"].value
        for method in ("events", "gated_events")
    )
    worst = max(
        abs(lab.case("methods", method="gated_less_zero", kernel_us=length)["error_us"].value)
        for length in (1, 10, 100, 1000)
    )
    return (
        f"Two events add {number(events)} µs to a kernel of 10 µs. Behind a gate, they add "
        f"{number(gated)} µs. Subtract the gated reading of an empty kernel, and the error is at "
        f"most {number(worst)} µs for kernels of 1 µs to 1 ms."
    )


def reads_true(lab: LabResult, method: str, length: int, tolerance: float) -> Finding:
    case = lab.case("methods", method=method, kernel_us=length)
    own = case["own_us"].named("the kernel's own clock")
    return case["read_us"].named(METHODS[method]).about(own, tolerance)


@LAB.claim(
    "D9",
    "On Linux, as on the asker's Windows, clock() measures elapsed time, across a BlockingSync "
    "wait too",
    Reading.CPU,
    rule="Around a 10 ms kernel under BlockingSync, clock() is within 10% of the kernel's length.",
    holds="clock() kept counting, so the process was busy throughout the wait.",
    fails="On Linux, clock() counts CPU time. It only looks like elapsed time while the "
    "wait spins.",
)
def clock_is_elapsed_time(lab: LabResult) -> Finding:
    return reads_true(lab, "clock_blocking", 10_000, 0.1)


@LAB.claim(
    "E1",
    "Events around a kernel and a CPU function measure the longer of the two",
    Reading.TIME,
    rule="With a 10 ms kernel and 2 to 25 ms of CPU work, each reading is within 10% of "
    "the longer.",
    holds="The second event happens when the kernel has ended and the host has recorded it.",
    fails="The two did not overlap, as when the driver holds a launch back until a later call.",
)
def events_take_the_longer(lab: LabResult) -> Finding:
    findings = []
    for cpu_us in (2000, 10_000, 25_000):
        case = lab.case("cpu_between", version="faulty", cpu_us=cpu_us)
        longer = max(cpu_us, case["kernel_us"].value)
        reading = case["read_us"].named(f"with {duration(cpu_us)} of CPU work")
        findings.append(reading.between(0.9 * longer, 1.1 * longer))
    return all_of(findings)


@LAB.claim(
    "E2",
    "Events right around a 10 µs kernel measure it to within 10%",
    Reading.TIME,
    rule="The reading is within 10% of the kernel's own clock.",
    holds="The cost of launching and retiring a kernel is under 1 µs on this machine.",
    fails="The idle GPU records the first event while the host is still launching, and starting "
    "and retiring the kernel take time as well.",
)
def events_on_short_kernels(lab: LabResult) -> Finding:
    return reads_true(lab, "events", 10, 0.1)


@LAB.claim(
    "E3",
    "Events right around a 10 ms kernel measure it to within 1%",
    Reading.TIME,
    rule="The reading is within 1% of the kernel's own clock.",
    holds="The error is a matter of microseconds, which a long kernel dwarfs.",
    fails="Over 100 µs passed between the events and the kernel.",
)
def events_on_long_kernels(lab: LabResult) -> Finding:
    return reads_true(lab, "events", 10_000, 0.01)


@LAB.claim(
    "E4",
    "Work in another stream can inflate what events measure",
    Reading.TIME,
    rule="A kernel of fixed work reads at least 5% longer while another stream has work too.",
    holds="Events mark moments in a stream. Whatever delays the kernel between them is counted.",
    fails="The other stream's kernel took nothing from this one.",
)
def other_streams_inflate(lab: LabResult) -> Finding:
    crowded, alone = (
        lab.case("pitfalls", pitfall="other_stream", version=version)["read_us"].named(label)
        for version, label in (("faulty", "beside another stream"), ("fixed", "alone"))
    )
    return crowded.exceeds(alone)


@LAB.claim(
    "E5",
    "Kernel (1 unit), CPU function (10), kernel (1) takes 11 units",
    Reading.TIME,
    rule="The events read between 10.5 and 11.5 units.",
    holds="The first kernel runs during the CPU function. The second is launched only after it.",
    fails="The first kernel did not run during the CPU function, or something else took time.",
)
def eleven_units(lab: LabResult) -> Finding:
    control = lab.case("sequence", steps="kernel_sync_cpu_kernel")["units"].named("with a sync")
    found = lab.case("sequence", steps="kernel_cpu_kernel")["units"].between(10.5, 11.5)
    return found.given(control.between(11.5, 12.5))


@LAB.claim(
    "E6",
    "cudaDeviceSynchronize sets the GPU's timer and the host's clock to each other: it changes "
    "their offset",
    Reading.TIME,
    rule="Across the call, the offset moves by more than the uncertainty of measuring "
    "it, or is zero afterwards.",
    holds="One of the clocks stepped during the call, or the two agree after it.",
    fails="The call makes the host wait for the GPU's work. It does nothing to either clock.",
)
def sync_sets_the_clocks(lab: LabResult) -> Finding:
    def unmoved(between: str) -> Finding:
        case = lab.case("offset", between=between)
        limit = case["clock_error_us"].named("uncertainty")
        change = case["offset_change_us"].named(f"change across {words(between)}")
        return change.between(-limit.value, limit.value).showing(limit)

    case = lab.case("offset", between="device_sync")
    apart = case["apart_us"].named("the GPU's timer less the host's calendar clock")
    agree = apart.below(case["clock_error_us"].value)
    return (~unmoved("device_sync") | agree).given(unmoved("nothing"))


@LAB.claim(
    "E7",
    "cudaEventRecord does not wait for the stream",
    Reading.ORDER,
    rule="The call returns while a gate still holds the stream.",
    holds="It only queues a marker. The GPU takes the time when it gets there.",
    fails="The call waited for the stream.",
)
def record_returns(lab: LabResult) -> Finding:
    return ~lab.case("record").blocked("cudaEventRecord waited")


@LAB.claim(
    "E8",
    "Under Windows' WDDM, a launch may not start until a later call flushes it",
    Reading.ORDER,
    rule="Under WSL2, in some repetition a kernel has not started 200 ms after its launch, with no "
    "CUDA call since.",
    holds="The driver gathers launches into batches, and a query sends the batch on its way.",
    fails="Every launch started with no further call.",
)
def launches_are_batched(lab: LabResult) -> Finding:
    if "microsoft" not in lab.context.get("os_kernel", "").lower():
        raise Missing("it needs WDDM, and this run was not made under WSL2")
    started = lab.case("unflushed").fact("started", "the kernel started by itself")
    return (~started).ever()
