"""Follows a program while it is measured, and keeps its profile on the disk up to date."""

import locale
import math
import os
import random
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path

from synclab.console import printable, say
from synclab.errors import BadInput, SynclabError
from synclab.injection.accept import Accepted
from synclab.injection.command import reap_orphans
from synclab.injection.folder import COUNTERS
from synclab.injection.signals import Signals
from synclab.profile.analysis.analyse import analyse
from synclab.profile.analysis.model import Profile
from synclab.profile.folder import RECORDING, save_profile, save_recording
from synclab.profile.recording.model import Recording, State
from synclab.profile.recording.recorder import Recorder

SHORTEST_S, LONGEST_S = 0.05, 1.0  # Between two samples.
SHARE_OF_A_CORE = 0.02  # For the samples, and as much again for saving and for glances.
GLANCE_S = 0.01  # Between two, on average, at least.


def tell(text: str) -> None:
    """The command's exit status must not be lost to a standard error that is full or closed."""
    with suppress(OSError):
        os.write(2, f"{printable(text)}\n".encode(locale.getpreferredencoding(), "replace"))


@dataclass
class Session:
    pid: int
    name: str
    folder: Path
    is_child: bool  # Otherwise it was already running, and is watched with --pid.
    signals: Signals
    notes: list[str]
    capture_range: bool = False
    accepted: Accepted = field(default_factory=Accepted)
    fail_on: set[str] = field(default_factory=set)
    profile: Profile | None = None  # Once it is finished.
    is_in_range: bool = False
    glance_at_s: float = 0.0
    skipped_s: float = 0.0
    date: str = field(
        default_factory=lambda: datetime.now(timezone.utc).isoformat(timespec="seconds")
    )
    cpu_before_s: float = field(default_factory=time.thread_time)

    def run(self, began_ns: int, skip_s: float, duration_s: float | None) -> None:
        """No failure of the profiler's reaches a child, or takes the place of its exit status."""
        try:
            self.measure(began_ns, skip_s, duration_s or math.inf)
        except Exception as error:
            expected = isinstance(error, OSError | SynclabError)
            text = f"the profile was not finished: {error}"
            if not expected:
                tell(traceback.format_exc())
                text = "the profile was not finished, because of the fault in synclab above."
            if (self.folder / RECORDING).exists():
                text += f"\nThe measurements are kept in {self.folder / RECORDING}"
            if not self.is_child:
                raise (BadInput if expected else SynclabError)(text) from error
            tell(f"synclab: {text}")

    def wait_for_child(self) -> None:
        while not self.signals.over.wait(LONGEST_S):
            reap_orphans(self.pid)

    def measure(self, began_ns: int, skip_s: float, duration_s: float) -> None:
        recorder = Recorder(self.pid, self.folder / COUNTERS if self.is_child else None)
        recorder.began_ns = began_ns
        if self.signals.group_listener:
            recorder.tree.unrelated.add(self.signals.group_listener.pid)
        try:
            self.sample_until_over(recorder, skip_s, duration_s)
        except Exception:
            with suppress(Exception):  # The first failure is the one to tell of.
                save_recording(self.recording(recorder, "unfinished"), self.folder)
            raise
        finally:
            recorder.stop()
        if skip_s and not self.skipped_s:
            self.notes.append(f"It ended within --skip {skip_s:g}, so the whole run is shown.")
        if self.capture_range and not self.is_in_range:
            self.notes.append(
                "No call of cudaProfilerStart was seen, so the whole run is shown, and the GPU's "
                "work was not traced. In PyTorch it is torch.cuda.profiler.start()."
            )
        if self.signals.over_ns and (others := sorted(recorder.tree.live.keys() - {self.pid})):
            self.notes.append(
                f"The command ended before {len(others)} of its processes, which count only "
                f"until then. To watch one that goes on: synclab profile --pid {others[0]}"
            )
        self.finish(self.recording(recorder, "ended" if self.signals.over_ns else "stopped"))

    def sample_until_over(self, recorder: Recorder, skip_s: float, duration_s: float) -> None:
        is_skipping = skip_s > 0 or not self.is_child
        from_s = recorder.began_ns / 1e9 + skip_s
        until_s, save_at_s = math.inf if self.capture_range else from_s + duration_s, 0.0
        while True:
            is_over = self.signals.over.is_set()
            cpu_s = time.thread_time()
            recorder.reaped_s += reap_orphans(self.pid) if self.is_child else 0
            marks = recorder.range_marks()  # The sample that follows is exact for these.
            recorder.sample()
            now_s, cost_s = time.monotonic(), time.thread_time() - cpu_s
            if is_over or self.pid not in recorder.tree.live:
                return
            if marks and not self.is_in_range:
                recorder.restart()
                self.is_in_range, until_s = True, now_s + duration_s
            elif marks and min(marks) == 2:
                return
            elif is_skipping and now_s >= from_s:
                recorder.restart()
                is_skipping, until_s, self.skipped_s = False, now_s + duration_s, skip_s
            elif now_s >= until_s:
                return
            recorder.release_range_marks(int(self.is_in_range))
            if now_s >= save_at_s:
                self.save_so_far(self.recording(recorder, "unfinished"))
                spent_s = (time.monotonic() - now_s) / SHARE_OF_A_CORE
                save_at_s = now_s + max(1, min(spent_s, (now_s - from_s) / 4))
            pause_s = min(max(SHORTEST_S, cost_s / SHARE_OF_A_CORE), LONGEST_S)
            next_s = (from_s if is_skipping else until_s) - time.monotonic()
            self.glance_for(recorder, max(0, min(pause_s, next_s)), marks)

    def glance_for(self, recorder: Recorder, pause_s: float, marks: list[int]) -> None:
        """The times are random, so that they do not fall in with the program's steps."""
        end_s = time.monotonic() + pause_s
        while True:
            if self.signals.over.wait(max(0, min(self.glance_at_s, end_s) - time.monotonic())):
                return
            if time.monotonic() >= self.glance_at_s:
                cpu_s = time.thread_time()
                recorder.glance()
                gap_s = max(GLANCE_S, (time.thread_time() - cpu_s) / SHARE_OF_A_CORE)
                self.glance_at_s = time.monotonic() + random.uniform(0.5, 1.5) * min(gap_s, 0.1)
            if time.monotonic() >= end_s or recorder.range_marks() != marks:
                return
            if not recorder.all_counters() and recorder.has_arrival():
                return

    def recording(self, recorder: Recorder, state: State) -> Recording:
        return replace(
            recorder.recording(self.signals.over_ns),
            name=self.name,
            notes=self.notes,
            skipped_s=self.skipped_s,
            is_capture_range=self.is_in_range,
            date=self.date,
            state=state,
            sampling_cpu_s=time.thread_time() - self.cpu_before_s,
        )

    def analysed(self, recording: Recording) -> Profile:
        return analyse(recording, self.accepted.has, "wait_in_step" in self.fail_on)

    def save_so_far(self, recording: Recording) -> None:
        """The measuring goes on whatever fails here. A failure that lasts is told at the end."""
        try:
            save_profile(self.analysed(recording), self.folder)
        except Exception:
            with suppress(OSError, BadInput):  # So that even a kill leaves the measurements.
                save_recording(recording, self.folder)

    def finish(self, recording: Recording) -> None:
        from synclab.profile.showing.page import write_pages

        save_recording(recording, self.folder)
        profile = self.analysed(recording)
        save_profile(profile, self.folder)
        text = write_pages(profile, self.folder)
        tell(f"\n{text}") if self.is_child else say(text)
        self.profile = profile
