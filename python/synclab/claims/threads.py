"""The five forum threads whose claims the labs judge."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thread:
    title: str
    site: str
    url: str = ""


NVIDIA = "NVIDIA Developer Forums"
THREADS = {
    "A": Thread(
        "CPU Spins while waiting for GPU to finish computation",
        NVIDIA,
        "https://forums.developer.nvidia.com/t/"
        "cpu-spins-while-waiting-for-gpu-to-finish-computation/241672",
    ),
    "B": Thread("CPU load when kernel is running why 100%?", NVIDIA),
    "C": Thread(
        "Get rid of busy waiting during asynchronous cuda stream executions",
        "Stack Overflow",
        "https://stackoverflow.com/questions/5107265",
    ),
    "D": Thread("GPU and CPU don't run in (pure) parallel ?", NVIDIA),
    "E": Thread(
        "Very newbie questions on synchronisation between GPU & CPU, and time measurement", NVIDIA
    ),
}

# What is owed to a thread, and is said beside the verdict.
FAIRNESS = {
    claim: note
    for claims, note in {
        "B7 B9 C10 D10": "The thread asks or wishes this, and does not assert it.",
        "B2 B3": "Later replies in the thread correct or doubt this.",
        "B5 B10 D2": "This may well have been true when it was written.",
    }.items()
    for claim in claims.split()
}
