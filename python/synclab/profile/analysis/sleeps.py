"""Tells the pauses in which the host sleeps from those in which it works."""

from synclab.profile.analysis.sites import Site
from synclab.profile.analysis.steps import Steps
from synclab.profile.recording.model import Process, Sample


def launching_threads(process: Process) -> set[int]:
    threads = process.cuda.threads if process.cuda else []
    return {
        thread.tid for thread in threads if thread.launches.total + thread.other_cpu_ns.in_steps
    }


def launchers_samples(process: Process, steps: Steps) -> list[Sample]:
    tids = launching_threads(process)
    return [
        sample for sample in process.samples if sample.tid in tids and steps.has(sample.when_ns)
    ]


def is_at_work(sample: Sample, process: Process) -> bool:
    """A thread that sleeps inside its framework waits for that one's threads."""
    inside = process.stacks[sample.stack].place.inside
    return bool(sample.is_running or (inside and inside[-1].file.startswith(("jax/", "torch/"))))


def mark_sleeps(process: Process, steps: Steps, pauses: list[Site]) -> None:
    """In JAX, a library's thread sleeps until each pause ends, while Python's may be at work."""
    samples = launchers_samples(process, steps)
    python_works = sum(is_at_work(sample, process) for sample in samples) > len(samples) / 2
    for pause in pauses:
        has_slept = pause.in_steps.cpu_ns < pause.in_steps.wall_ns / 2
        has_slept &= not pause.is_compiling  # The compiler may be another thread, or a process.
        pause.is_asleep = has_slept and (bool(pause.place.line) or not python_works)
