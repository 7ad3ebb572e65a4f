from synclab.catalog import TIMELINE, Axis, Cell, Lab, Lanes, Lines, Matrix, Panel, Series, duration
from synclab.results import LabResult

LAB = Lab("00_first_launch", "What happens when you launch a kernel?")

COLUMNS = {
    "ran": ("the kernel", "runs", "does not run"),
    "sync_fails": ("cudaDeviceSynchronize", "reports an error", "reports success"),
    "last_error": ("cudaGetLastError", "reports an error", "reports success"),
}


@LAB.figure("Does a launch take as long as its kernel?")
def launch(lab: LabResult) -> list[Panel]:
    series = [
        Series.sweep(label, look, lab.find("launch"), "kernel_us", metric)
        for label, look, metric in (
            ("the launch returns", "second", "launch_us"),
            ("the wait returns", "first", "done_us"),
        )
    ]
    length = Axis("The kernel's length", log=True, kind="time")
    return [Lines("", length, Axis("Time since the launch began", log=True, kind="time"), series)]


@LAB.figure("What does the host do while the GPU works through three kernels?", TIMELINE)
def queue(lab: LabResult) -> list[Panel]:
    return [Lanes("", case.spans) for case in lab.find("queue")]


@LAB.figure("Which call tells you that a launch failed?", "A block may have 1,024 threads at most.")
def errors(lab: LabResult) -> list[Panel]:
    cells = {}
    for case in lab.find("errors"):
        for metric, (column, yes, no) in COLUMNS.items():
            is_so = bool(case[metric].value)
            row = f"{int(case.params['threads']):,} threads"
            cells[row, column] = Cell(yes if is_so else no, dark=is_so != (metric == "ran"))
    return [Matrix("", cells)]


@LAB.summary
def returns_at_once(lab: LabResult) -> str:
    case = lab.case("launch", kernel_us=10_000)
    return (
        f"The launch of a 10 ms kernel returns after {duration(case['launch_us'].value)}. "
        f"The wait for it returns after {duration(case['done_us'].value)}."
    )
