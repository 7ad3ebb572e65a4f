from synclab.catalog import (
    MODES,
    Axis,
    Bar,
    Bars,
    Cell,
    Lab,
    Matrix,
    Panel,
    count_cell,
    duration,
    gate_cell,
    table,
)
from synclab.results import Finding, LabResult, Missing, Reading

LAB = Lab("pytorch", "Which lines of a PyTorch program wait for the GPU, and how?")

WAITS = {
    "synchronize": "torch.cuda.synchronize()",
    "item": "tensor.item()",
    "event": "torch.cuda.Event()",
    "blocking_event": "torch.cuda.Event(blocking=True)",
    "torch_event": "torch.Event()",
    "blocking_torch_event": "torch.Event(blocking=True)",
}
OPERATIONS = {
    "add": "x + x",
    "item": "x.item()",
    "cpu": "x.cpu()",
    "print": "print(x)",
    "if": "if x:",
    "mask": "x[mask]",
    "nonzero": "x.nonzero()",
    "unique": "x.unique()",
    "from_list": "a tensor from a list",
    "to": "to the GPU",
    "to_non_blocking": "to the GPU, non_blocking",
    "to_pinned": "to the GPU, pinned",
    "to_pinned_non_blocking": "to the GPU, pinned, non_blocking",
    "cpu_non_blocking": "to the host, non_blocking",
    "empty_cache": "empty_cache()",
    "synchronize": "synchronize()",
    "event": "event.synchronize()",
}
RACES = {
    "wait_stream": "a second stream, with no wait_stream",
    "record_stream": "a tensor freed with no record_stream",
    "pinned_refill": "a pinned buffer refilled too soon",
    "cupy_pool": "an array given back to CuPy's pool",
    "dlpack": "a DLPack capsule, from PyTorch to CuPy",
}
TIMERS = {"no_sync": "with no sync", "sync": "with a sync", "events": "between two events"}


@LAB.figure(
    "Which operations wait for the GPU?",
    "Each wait was proved with a gate. Tensors are small. CuPy runs its own spelling.",
)
def census(lab: LabResult) -> list[Panel]:
    cells = {}
    for operation, label in OPERATIONS.items():
        for case in lab.find("census", library="pytorch", operation=operation):
            cells[label, "PyTorch"] = waits = gate_cell(case)
            text = "notices" if case["noticed"].value else "misses it" if waits.dark else "silent"
            cells[label, "set_sync_debug_mode"] = Cell(text, dark=text == "misses it")
        for case in lab.find("census", library="cupy", operation=operation):
            cells[label, "CuPy"] = gate_cell(case)
    return [Matrix("", cells)]


@LAB.figure(
    "How often does a missing wait between streams give wrong data?",
    "A gate holds the default stream. Every try checks every element.",
)
def races(lab: LabResult) -> list[Panel]:
    return [
        Matrix(
            "",
            {
                (RACES[c.params["race"]], c.params["version"]): count_cell(c)
                for c in lab.find("races")
            },
        )
    ]


@LAB.summary
def event_loop(lab: LabResult) -> str:
    calls = {"synchronize": "`torch.cuda.synchronize()`", "awaited": "`await gpu_done()`"}
    rows = [
        [call, duration(lab.case("event_loop", way=way)["delay_us"].value)]
        for way, call in calls.items()
    ]
    head = ["It waits with", "Another task is late by up to"]
    return f"A coroutine waits for a long kernel:\n\n{table(head, rows)}"


@LAB.summary
def unnoticed(lab: LabResult) -> str:
    if not (cases := lab.find("census", library="pytorch")):
        raise Missing("there is no census")
    waiting = [case for case in cases if gate_cell(case).dark]
    missed = [OPERATIONS[c.params["operation"]] for c in waiting if not c["noticed"].value]
    return (
        f"Of {len(cases)} operations, {len(waiting)} wait. The sync debug mode misses these: "
        f"{'; '.join(missed) or 'none'}."
    )


@LAB.summary
def early_read(lab: LabResult) -> str:
    rows = [
        [label, f"{case['wrong'].value:.0f} of {case['tries'].value:.0f}"]
        for version, label in (("faulty", "At once"), ("fixed", "After a sync"))
        for case in [lab.case("early_read", version=version)]
    ]
    head = ["It is read", "Tries with a wrong value"]
    return f"A tensor is copied to the host with `non_blocking=True`:\n\n{table(head, rows)}"


@LAB.summary
def timers(lab: LabResult) -> str:
    rows = [
        [words.capitalize(), duration(lab.case("timer", way=way)["reading_us"].value)]
        for way, words in TIMERS.items()
    ]
    return f"One kernel is timed in three ways:\n\n{table(['Timed', 'It reads'], rows)}"


@LAB.summary
def blocking_events(lab: LabResult) -> str:
    return " ".join(
        f"A wait on `{WAITS[wait]}` uses {case['cpu_pct'].value:.0f}% of a core."
        for wait in ("blocking_event", "blocking_torch_event")
        for case in [lab.case("waits", wait=wait, mode="auto")]
    )


@LAB.figure("Which of PyTorch's waits obey the mode?")
def waits(lab: LabResult) -> list[Panel]:
    def bars(mode: str) -> list[Bar]:
        cases = [(label, lab.find("waits", wait=wait, mode=mode)) for wait, label in WAITS.items()]
        return [Bar(label, mode, case["cpu_pct"]) for label, found in cases for case in found]

    titles = {"auto": "By default", "blocking": 'After set_wait_mode("blocking")'}
    return [Bars(title, Axis("CPU (% of a core)"), bars(mode)) for mode, title in titles.items()]


@LAB.claim(
    "A15",
    "A PyTorch program cannot choose its wait mode",
    Reading.CPU,
    rule="It fails if the recipe takes torch.cuda.synchronize() from over 90% of a core "
    "to under 5%.",
    holds="Setting the primary context's flags did not make PyTorch sleep.",
    fails="PyTorch works in the device's primary context, whose flags a few lines of "
    "ctypes can set.",
)
def pytorch_cannot_choose(lab: LabResult) -> Finding:
    default, blocking = (
        lab.case("waits", wait="synchronize", mode=mode)["cpu_pct"].named(f"CPU, {MODES[mode]}")
        for mode in ("auto", "blocking")
    )
    return (~blocking.below(5)).showing(default).given(default.above(90))
