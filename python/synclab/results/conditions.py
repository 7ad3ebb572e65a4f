"""What stands between a machine and trustworthy results, read from what each lab recorded."""

import math
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto

from synclab.results.model import LabResult, Run


class Reading(Flag):
    """What a claim rests on."""

    ORDER = auto()  # What a gate or a check of the data proved.
    TIME = auto()
    CPU = auto()


NOTHING = Reading(0)
TIMED = Reading.TIME | Reading.CPU


@dataclass(frozen=True)
class Condition:
    check: str  # What `synclab doctor` calls it.
    spoils: Reading
    cause: str
    advice: str
    applies: Callable[[LabResult], bool]

    def __str__(self) -> str:
        return f"{self.cause} {self.advice}"


def during(lab: LabResult, key: str) -> float:
    """What the lab's control typically saw between the other cases."""
    control = lab.cases.get("conditions")
    if not control or control.stopped or key not in control.metrics:
        return 0
    return statistics.median(control.metrics[key])


def level(lab: LabResult, key: str, default: float = 0) -> float:
    """The worse of that and of what the lab saw when it started."""
    try:
        return max(float(lab.context[key]), during(lab, key))
    except (KeyError, ValueError):
        return max(default, during(lab, key))


def cores_to_use(lab: LabResult) -> float:
    return min(level(lab, key, math.inf) for key in ("usable_cores", "cpu_quota_cores"))


def says(key: str, word: str = "yes") -> Callable[[LabResult], bool]:
    return lambda lab: word in lab.context.get(key, "")


def driver_is_older(lab: LabResult) -> bool:
    driver, runtime = (
        [int(part) for part in re.findall(r"\d{1,4}", lab.context.get(key, ""))]
        for key in ("driver_cuda", "runtime_cuda")
    )
    return bool(driver) and driver < runtime


def memory_is_short(lab: LabResult) -> bool:
    host, gpu = (level(lab, key, math.inf) for key in ("host_free_mib", "gpu_free_mib"))
    return host < 1536 or gpu < 1024 or says("host_can_pin", "no")(lab)


CONDITIONS = (
    Condition(
        "Driver",
        NOTHING,
        "The driver is older than the toolkit, so a newer call may be refused.",
        "Update the driver, or build with an older toolkit.",
        driver_is_older,
    ),
    Condition(
        "Launches",
        TIMED | Reading.ORDER,
        "Launches were synchronous.",
        "Unset CUDA_LAUNCH_BLOCKING, and use no profiler.",
        says("launches_block"),
    ),
    Condition(
        "Profiler",
        TIMED,
        "A profiler or sanitizer was attached, and adds to every call.",
        "Measure without it.",
        says("profiler"),
    ),
    Condition(
        "Other kernels",
        TIMED,
        "The GPU was shared: a kernel was held up for over 0.5 ms.",
        "Wait until nvidia-smi shows it idle, or pick another with --device.",
        lambda lab: max(level(lab, "gpu_pause_us"), level(lab, "gpu_round_trip_us")) > 500,
    ),
    Condition(
        "Other processes",
        NOTHING,
        "Another process held over 2 GiB of the GPU's memory, and may run kernels at any time.",
        "nvidia-smi shows which.",
        lambda lab: level(lab, "gpu_memory_mib") - level(lab, "gpu_free_mib", math.inf) > 3072,
    ),
    Condition(
        "MPS",
        TIMED,
        "The GPU was shared through MPS, where other clients' kernels run unseen.",
        "Measure where no MPS server runs.",
        says("gpu_mps"),
    ),
    Condition(
        "MIG",
        NOTHING,
        "The GPU is a MIG slice, which shares its bus with the other slices.",
        "Ask for a whole GPU before you compare copy speeds.",
        says("gpu_name", " MIG "),
    ),
    Condition(
        "Display",
        NOTHING,
        "The GPU has a display's watchdog. The kernels end well within its limit.",
        "Drawing adds to the tails: leave the screen still, or pick another GPU with --device.",
        says("gpu_watchdog"),
    ),
    Condition(
        "WSL2",
        NOTHING,
        "Under WSL2, part of the driver runs in Windows, and its CPU time is not counted.",
        "Launches may also be batched. Do not compare its figures with native Linux's.",
        says("os_kernel", "microsoft"),
    ),
    Condition(
        "Cores",
        NOTHING,
        "Only one core was usable, so the experiments that need two are skipped.",
        "Ask for four (with Slurm, --cpus-per-task=4).",
        lambda lab: level(lab, "usable_cores", math.inf) < 2,
    ),
    Condition(
        "CPU quota",
        TIMED,
        "A CPU quota of under two cores may have throttled the process.",
        "Raise it, or confine the container to cores instead (docker run --cpuset-cpus).",
        lambda lab: level(lab, "cpu_quota_cores", math.inf) < 2,
    ),
    Condition(
        "Host load",
        TIMED,
        "The host was busy: something else took time from the lab's core.",
        "Stop other work, or ask for cores of your own.",
        # One look can be unlucky, so the one at the start needs more to count.
        lambda lab: level(lab, "host_stolen_pct") > 25 or during(lab, "host_stolen_pct") > 5,
    ),
    Condition(
        "CPU accounting",
        Reading.CPU,
        "CPU time is counted in steps of over 1 ms here.",
        "Sandboxes such as gVisor do that. Use a virtual machine or a plain container.",
        lambda lab: level(lab, "cpu_clock_tick_us") > 1000,
    ),
    Condition(
        "GPU timer",
        NOTHING,
        "The GPU's timer moves in steps of over 0.5 µs.",
        "That is the hardware's. Read wake-ups and short kernels to within one step.",
        lambda lab: level(lab, "gpu_timer_tick_ns") > 500,
    ),
    Condition(
        "Memory",
        NOTHING,
        "There was little memory to pin or to use on the GPU, so sizes are cut or cases skipped.",
        "A full run wants 1.5 GiB on the host and 1 GiB on the GPU.",
        memory_is_short,
    ),
)


def findings(lab: LabResult) -> list[Condition]:
    return [
        condition for condition in CONDITIONS if any(map(condition.applies, [lab, *lab.joined]))
    ]


def spoilers(run: Run, lab: LabResult, reading: Reading) -> list[Condition]:
    """A lab in Python does not examine the machine, so the labs beside it speak for it."""
    witnesses = [lab] if lab.name[:1].isdigit() else [lab, *run.labs.values()]
    found = {condition for witness in witnesses for condition in findings(witness)}
    return [c for c in CONDITIONS if c in found and c.spoils & reading]


def warnings(run: Run) -> list[str]:
    """Everything that a reader should know before trusting the run."""
    by_cause: dict[str, list[str]] = {}
    for lab in run.labs.values():
        stops = sorted({case.stopped for case in lab.cases.values() if case.stopped})
        for cause in [
            *map(str, findings(lab)),
            *(f"Some cases have no result: {s}" for s in stops),
        ]:
            by_cause.setdefault(cause, []).append(lab.name)
    found = [f"{name} failed: {cause}" for name, cause in run.failures.items()]
    found += ["This run is unfinished. synclab run --resume finishes it."] * run.unfinished
    gpus = {lab.context["gpu_name"] for lab in run.labs.values() if "gpu_name" in lab.context}
    if len(gpus) > 1:
        found.append(f"These labs ran on different GPUs: {', '.join(sorted(gpus))}.")
    found += [f"A file was left out: {cause}" for cause in run.left_out]
    found += [f"{cause} ({', '.join(labs)})" for cause, labs in by_cause.items()]
    if any(lab.context.get("effort") == "quick" for lab in run.labs.values()):
        found.append("This was a quick run: it has few samples, and its intervals are wide.")
    return found
