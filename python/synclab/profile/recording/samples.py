"""Samples where in Python a process's threads are, while they are outside CUDA."""

import random
import re
import time
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress

from synclab.profile.recording.model import Sample, SampledStack
from synclab.profile.recording.process_tree import read_stat
from synclab.profile.recording.python_frames import Code, Layout, PythonFrames
from synclab.stacks.frames import Frame, Place
from synclab.stacks.python import python_place

MAX_SAMPLES, MAX_STACKS = 2000, 2000
MAX_INSIDE, MAX_CALLERS = 6, 3
LOADERS = re.compile(
    r"/torch/utils/data/(dataloader|_utils/worker)\.py|/tensorflow/python/data/|/nvidia/dali/plugin/"
    r"|-packages/(grain|webdataset|torchdata|ffcv|ray/data|datasets)/"
)


class Samples:
    def __init__(self, pid: int, layout: Layout) -> None:
        self.pid, self.layout = pid, layout
        self.reader: PythonFrames | None = None
        with suppress(OSError):
            self.reader = PythonFrames(pid, layout)
        self.samples: list[Sample] = []
        self.stacks: list[SampledStack] = []
        self.numbers: dict[tuple[tuple[Code, int], ...], int] = {}

    def close(self) -> None:
        if self.reader:
            self.reader.memory.close()

    def take(self, tids: set[int]) -> None:
        assert self.reader
        with suppress(OSError, IndexError):
            for tid, state in self.reader.states().items():
                if tid in tids and (stack := self.reader.stack(state)):
                    now_ns = (
                        time.monotonic_ns()
                    )  # If the pause has ended, the stack is not its own.
                    stat = read_stat(f"/proc/{self.pid}/task/{tid}")
                    if stack not in self.numbers and len(self.stacks) < MAX_STACKS:
                        self.numbers[stack] = len(self.stacks)
                        self.stacks.append(self.described(self.reader.frames(stack)))
                    if stat and stack in self.numbers:
                        number = self.numbers[stack]
                        self.samples.append(Sample(now_ns, tid, number, int(stat.is_running), -1))
        if len(self.samples) > MAX_SAMPLES:
            self.thin_out()

    def thin_out(self) -> None:
        """Older samples thin out first, so a short loop after a long start-up has its own."""
        self.samples = sorted(random.sample(self.samples, len(self.samples) // 2))
        used = {old: new for new, old in enumerate(sorted({s.stack for s in self.samples}))}
        self.samples = [sample._replace(stack=used[sample.stack]) for sample in self.samples]
        self.stacks = [self.stacks[old] for old in used]
        self.numbers = {stack: used[old] for stack, old in self.numbers.items() if old in used}

    def place_in_pauses(self, pauses: Iterable[tuple[int, ...]]) -> None:
        """Each is a tid, a site, and a beginning and an end."""
        for tid, site, begin, end in pauses:
            first = bisect_left(self.samples, (begin,))
            for index in range(first, bisect_left(self.samples, (end,))):
                if self.samples[index].tid == tid:
                    self.samples[index] = self.samples[index]._replace(pause=site)

    def described(self, frames: list[Frame]) -> SampledStack:
        loaders = [index for index, frame in enumerate(frames) if LOADERS.search(frame.file)]
        return SampledStack(
            self.place_of(frames), self.place_of(frames[loaders[-1] :]) if loaders else None
        )

    def place_of(self, frames: list[Frame]) -> Place:
        assert self.reader
        own = [index for index, frame in enumerate(frames) if self.reader.is_users(frame.file)]
        stack = frames[: own[0] + 1] if own else frames
        stack = [*stack[:-2][:MAX_INSIDE], *stack[-2:]]
        return python_place(stack, bool(own), [frames[i] for i in own[1 : 1 + MAX_CALLERS]])
