from synclab.catalog import MODES, Axis, Bar, Bars, Lab, Panel
from synclab.results import Finding, LabResult, Reading

LAB = Lab("pytorch", "Can a PyTorch program choose how it waits?")

WAITS = {
    "synchronize": "torch.cuda.synchronize()",
    "item": "tensor.item()",
    "event": "Event().synchronize()",
    "blocking_event": "Event(blocking=True).synchronize()",
}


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
