from synclab.catalog import (
    MODES,
    RANGE,
    SAMPLED,
    Axis,
    Bar,
    Bars,
    Cell,
    Lab,
    Lines,
    Matrix,
    Panel,
    Point,
    Series,
    duration,
    table,
)
from synclab.results import Case, Estimate, Finding, LabResult, Missing, Reading, all_of, number

LAB = Lab(
    "02_schedule_modes",
    "Why is a core at 100% while the GPU works, and what does freeing it cost?",
)

KERNEL = Axis("Length of the kernel", log=True, kind="time")
CALLS = {
    "stream_sync": "cudaStreamSynchronize",
    "device_sync": "cudaDeviceSynchronize",
    "event_sync": "cudaEventSynchronize",
    "blocking_event_sync": "the same, on a blocking event",
    "memcpy": "cudaMemcpy",
    "free": "cudaFree",
    "full_queue": "a launch into a full queue",
}


def by_mode(lab: LabResult, metric: str) -> list[Series]:
    return [
        Series.sweep(label, mode, lab.find("wake", mode=mode), "kernel_us", metric)
        for mode, label in MODES.items()
    ]


@LAB.figure("What does each schedule mode trade?", f"Left. {SAMPLED} Right. {RANGE}")
def trade(lab: LabResult) -> list[Panel]:
    def wake_ups(mode: str) -> list[Point]:
        cases = lab.find("wake", mode=mode)
        return [Point.sampled(float(case.params["kernel_us"]), case, "wake_us") for case in cases]

    series = [Series(label, mode, wake_ups(mode)) for mode, label in MODES.items()]
    return [
        Lines("How late the thread wakes", KERNEL, Axis("Wake-up (µs)", log=True), series),
        Lines("What the wait costs", KERNEL, Axis("CPU (% of a core)"), by_mode(lab, "cpu_pct")),
    ]


@LAB.figure("Who spends the time of a wait for a 1 ms kernel?")
def spending(lab: LabResult) -> list[Panel]:
    def bars(metric: str) -> list[Bar]:
        cases = (case for case in lab.find("wake", kernel_us=1000) if metric in case.metrics)
        return [Bar(MODES[c.params["mode"]], c.params["mode"], c[metric]) for c in cases]

    share = Axis("% of a core")
    return [
        Bars("The whole process", share, bars("cpu_pct")),
        Bars("The waiting thread", share, bars("thread_pct")),
        Bars("In the OS kernel", share, bars("system_pct")),
        Bars("Round-trip overhead", Axis("µs"), bars("round_trip_us")),
    ]


def cpu_cell(case: Case) -> Cell:
    share = case["cpu_pct"].value
    return Cell(f"{share:.0f}%", dark=share > 50)


@LAB.figure(
    "Which waits obey the mode?", "The whole process's CPU during the call, in % of a core."
)
def calls(lab: LabResult) -> list[Panel]:
    by_call = {
        (CALLS[case.params["call"]], MODES[case.params["mode"]]): cpu_cell(case)
        for case in lab.find("calls")
    }
    by_policy = {
        (f"device set to {MODES[c.params['device']]}", MODES[c.params["stream"]]): cpu_cell(c)
        for c in lab.find("policy")
    }
    return [
        Matrix("By the device's mode", by_call),
        Matrix("cudaStreamSynchronize, by the stream's own policy", by_policy),
    ]


@LAB.summary
def price_of_sleeping(lab: LabResult) -> str:
    rows = [
        [MODES[mode], f"{number(case['cpu_pct'].value)}%", duration(case.quantile("wake_us", 0.5))]
        for mode in ("spin", "yield", "blocking")
        for case in [lab.case("wake", mode=mode, kernel_us=10_000)]
    ]
    head = ["Mode", "CPU, of one core", "Wakes late by"]
    return f"A wait for a kernel of 10 ms:\n\n{table(head, rows)}"


@LAB.wait_costs
def costs(lab: LabResult, kernel_us: int) -> list[Case]:
    if lab.find("control", thread="watches_memory") and not meters_work(lab).outcome:
        raise Missing("a control misbehaved")
    return [lab.case("wake", kernel_us=kernel_us, mode=mode) for mode in ("spin", "blocking")]


LAB.headline("Spin's wake-up (µs)", "wake/mode:spin/kernel_us:1000", "wake_us")
LAB.headline("BlockingSync's wake-up (µs)", "wake/mode:blocking/kernel_us:1000", "wake_us")
LAB.headline("BlockingSync's CPU (%)", "wake/mode:blocking/kernel_us:1000", "cpu_pct")


def meters_work(lab: LabResult) -> Finding:
    spinner = lab.case("control", thread="watches_memory")
    busy = spinner["cpu_pct"].named("a spinning thread").above(90)
    return busy & spinner["wake_us"].named("its wake-up").between(-5, 20)


def cpu(lab: LabResult, mode: str) -> Estimate:
    return lab.case("wake", mode=mode, kernel_us=100_000)["cpu_pct"].named(f"CPU, {MODES[mode]}")


def cpu_in(lab: LabResult, call: str, mode: str) -> Estimate:
    return lab.case("calls", call=call, mode=mode)["cpu_pct"].named(f"{CALLS[call]}, {MODES[mode]}")


BUSY = "The process uses over 90% of a core while it waits for a 100 ms kernel."
FREE = "The process uses under 5% of a core while it waits for a 100 ms kernel."


@LAB.claim(
    "A6",
    "Spin keeps a core fully busy",
    Reading.CPU,
    rule=BUSY,
    holds="The driver reads a word of memory in a loop until the GPU changes it.",
    fails="This driver's Spin gave up the core for part of the wait.",
)
def spin_is_busy(lab: LabResult) -> Finding:
    return cpu(lab, "spin").above(90).given(meters_work(lab))


@LAB.claim(
    "A7",
    "Yield keeps a core fully busy too, when nothing else wants the core",
    Reading.CPU,
    rule=BUSY,
    holds="Yield offers the core to other threads. If none is ready, it gets it straight back.",
    fails="This driver's Yield gave up the core although nothing else wanted it.",
)
def yield_is_busy(lab: LabResult) -> Finding:
    return cpu(lab, "yield").above(90).given(meters_work(lab))


@LAB.claim(
    "A8",
    "BlockingSync leaves the core nearly free during a long wait",
    Reading.CPU,
    rule=FREE,
    holds="The thread sleeps until an interrupt from the GPU wakes it.",
    fails="The process stayed busy although it was asked to sleep.",
)
def blocking_frees_the_core(lab: LabResult) -> Finding:
    return cpu(lab, "blocking").below(5).given(meters_work(lab))


@LAB.claim(
    "A9",
    "Spin wakes sooner than BlockingSync",
    Reading.TIME,
    rule="After a 10 ms kernel, BlockingSync's median wake-up is at least 5% later than Spin's.",
    holds="A spinning thread is already running. A sleeping one needs an interrupt, and "
    "then a core "
    "that has to wake up too.",
    fails="Waking a sleeping thread cost no more here than spinning did.",
)
def spin_wakes_sooner(lab: LabResult) -> Finding:
    blocking, spin = (
        lab.case("wake", mode=mode, kernel_us=10_000)["wake_us"].named(f"wake-up, {MODES[mode]}")
        for mode in ("blocking", "spin")
    )
    return blocking.exceeds(spin).given(meters_work(lab))


@LAB.claim(
    "A13",
    "With one context, Auto spins",
    Reading.CPU,
    rule="It takes over 90% of a core, in user space. Yield would spend much of that in "
    "the OS kernel.",
    holds="Auto spins unless the process has more contexts than the machine has logical cores.",
    fails="Auto chose to yield or to sleep. It may sleep on low-powered Tegra devices.",
)
def auto_spins(lab: LabResult) -> Finding:
    return cpu(lab, "auto").above(90) & default_spins_in_user_space(lab)


@LAB.claim(
    "A14",
    "The mode also governs the wait inside cudaMemcpy",
    Reading.CPU,
    rule="Behind a long kernel, it takes over 90% of a core under Spin and under 5% under "
    "BlockingSync.",
    holds="cudaMemcpy waits for earlier work in the same way as cudaStreamSynchronize does.",
    fails="cudaMemcpy did not follow the mode.",
)
def memcpy_obeys(lab: LabResult) -> Finding:
    obeys = cpu_in(lab, "memcpy", "spin").above(90) & cpu_in(lab, "memcpy", "blocking").below(5)
    return obeys.given(meters_work(lab))


@LAB.claim(
    "B1",
    "Under Yield, a large part of the load is system time",
    Reading.CPU,
    rule="System time is over 25% of the process's CPU time during the wait.",
    holds="Each yield is a system call, and the loop does little else.",
    fails="Yielding is cheap enough here that the loop spends its time in user space.",
)
def yield_is_system_time(lab: LabResult) -> Finding:
    case = lab.case("split", mode="yield")
    pairs = zip(case["system_pct"].values, case["cpu_pct"].values, strict=False)
    shares = tuple(100 * system / (whole or 100) for system, whole in pairs)
    share = Estimate("system time's share", shares, "%", case["cpu_pct"].source)
    return share.above(25).given(meters_work(lab))


@LAB.claim(
    "B2",
    "The CPU polls whenever a kernel runs, even when no call is waiting for it",
    Reading.CPU,
    rule="The process uses 5% of a core or more while a kernel runs and its thread sleeps.",
    holds="Some thread of the process stayed busy although no call was waiting.",
    fails="The load comes from the call that waits. A running kernel needs nothing from the CPU.",
)
def polls_unasked(lab: LabResult) -> Finding:
    idle = lab.case("control", thread="sleeps")["cpu_pct"].named("CPU with nobody waiting")
    return idle.above(5).given(meters_work(lab))


@LAB.claim(
    "B3",
    "No setting lowers the load of a wait",
    Reading.CPU,
    rule="The default's load is not 5% or more above that of Yield or of BlockingSync.",
    holds="Neither mode lowered the load on this machine.",
    fails="At least one mode does. Set it with cudaSetDeviceFlags.",
)
def nothing_helps(lab: LabResult) -> Finding:
    default = cpu(lab, "auto")
    helps = default.exceeds(cpu(lab, "blocking")) | default.exceeds(cpu(lab, "yield"))
    return (~helps).given(meters_work(lab))


@LAB.claim(
    "B7",
    "The mode governs every wait inside the driver",
    Reading.CPU,
    rule="Under BlockingSync, each of seven waiting calls takes under 5% of a core.",
    holds="Every call that was tried slept. Others may exist that do not.",
    fails="Some waits spin whatever the mode is. An event follows its own flag, and not "
    "the device's.",
)
def every_wait_obeys(lab: LabResult) -> Finding:
    findings = []
    for call in CALLS:
        try:
            findings.append(cpu_in(lab, call, "blocking").below(5))
        except Missing:
            if not lab.find("calls", mode="blocking"):
                raise
            findings.append(Finding(None))  # One wait that spins refutes it, even so.
    return all_of(findings).given(meters_work(lab))


@LAB.claim(
    "B9",
    "Yield can be had only through the driver API",
    Reading.ORDER,
    rule="The runtime's cudaSetDeviceFlags refuses Yield, or the flag does not read back.",
    holds="The runtime API did not set the mode.",
    fails="cudaSetDeviceFlags(cudaDeviceScheduleYield) sets it, even on a live context.",
)
def yield_needs_the_driver(lab: LabResult) -> Finding:
    return ~lab.case("flags", mode="yield").fact("reads_back", "the runtime API set Yield")


@LAB.claim(
    "D4",
    "By default, the waiting thread sleeps",
    Reading.CPU,
    rule=FREE,
    holds="The default mode, Auto, chose to sleep on this device.",
    fails="The default mode, Auto, stays on the core for the sake of a prompt wake-up.",
)
def default_sleeps(lab: LabResult) -> Finding:
    return cpu(lab, "auto").below(5).given(meters_work(lab))


@LAB.claim(
    "D8",
    "The default wait spins in user space",
    Reading.CPU,
    rule="User time is over 90% of a core during a long wait under Auto.",
    holds="The loop only reads memory, and makes no system call.",
    fails="The default wait slept, or spent its time in the OS kernel.",
)
def default_spins_in_user_space(lab: LabResult) -> Finding:
    user = lab.case("split", mode="auto")["user_pct"].named("user time")
    return user.above(90).given(meters_work(lab))
