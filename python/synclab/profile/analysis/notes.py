"""What a profile lacks, and why."""

import re
from collections.abc import Iterator

from synclab.profile.analysis.accounts import has_driver
from synclab.profile.recording.model import Process, Recording

NOT_FOUND, HAS_SUBSCRIBER = -1, 39
TORCH_PROFILER = re.compile(r"torch/(autograd/)?profiler")


def on_process(process: Process, recording: Recording) -> Iterator[str]:
    cuda = process.cuda
    if not cuda:
        if has_driver(process) and not recording.attached and not recording.notes:
            yield (
                "A process used CUDA without loading the profiler, so only its CPU was recorded. "
                "Another profiler may have replaced CUDA_INJECTION64_PATH, and then lost nothing. "
                "Or the variable was cleared, or the process could not write to the profile."
            )
        return
    if cuda.cupti == NOT_FOUND:
        yield (
            "CUDA's calls were not recorded: CUPTI was not found. "
            "Install it with pip install nvidia-cuda-cupti (for CUDA 12: nvidia-cuda-cupti-cu12)."
        )
    elif cuda.cupti == HAS_SUBSCRIBER:
        yield (
            "Another profiler had CUPTI first, and lost nothing. "
            "This profile lost CUDA's calls, and has only the CPU by thread."
        )
    elif cuda.cupti:
        yield (
            f"CUDA's calls were not recorded: CUPTI gave error {cuda.cupti}. "
            "Its version may not suit this driver or GPU."
        )
    if cuda.activity_error:
        yield (
            f"CUPTI would not trace the GPU (error {cuda.activity_error}). Waits were counted, "
            "but there is no timeline and no finding that needs one."
        )
    places = [site.place for site in cuda.sites]
    if cuda.activity_taken:
        yield (
            "Another profiler took over CUPTI's records of the GPU. This profile lost its later "
            "windows, but still counted every wait. The other got no callbacks, and may have lost "
            "some of the GPU's work."
        )
    elif any(TORCH_PROFILER.search(place.called + place.beneath) for place in places):
        yield (
            "torch.profiler ran too. synclab had CUPTI first and lost nothing, and torch.profiler "
            "lost CUDA's calls and the GPU's work."
        )
    if cuda.python < 0:
        major, minor = divmod(-cuda.python, 100)
        yield f"The lines of Python {major}.{minor} cannot be read, so its sites are native ones."
    if any(place.is_users and not place.line for place in places) and not cuda.python:
        yield "Some sites have no line. Compile with -g for those, and install binutils."
    if any(place.site == "another place" for place in places):
        yield "The program has more sites than are kept. The later ones count as one place."


def notes_on(recording: Recording) -> list[str]:
    notes = [note for process in recording.processes for note in on_process(process, recording)]
    if recording.state == "unfinished":
        notes.append("The program was still running when this was written.")
    if recording.attached:
        notes.append("With --pid, CUDA's calls cannot be seen: only the CPU of each thread.")
    if recording.left_out:
        notes.append(f"{recording.left_out:,} small processes are not listed one by one.")
    return list(dict.fromkeys(notes))
