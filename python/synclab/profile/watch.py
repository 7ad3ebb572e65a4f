"""Follows a program to its end, and keeps its profile on the disk up to date meanwhile."""

import locale
import math
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from synclab.console import printable, say
from synclab.profile import program
from synclab.profile.analysis import analyse
from synclab.profile.ledger import Row
from synclab.profile.recorder import Recorder
from synclab.profile.signals import Signals
from synclab.profile.store import LEDGERS, save_profile, save_recording

SHORTEST_S, LONGEST_S = 0.05, 1.0  # Between two samples.
SHARE_OF_A_CORE = 0.02  # For the samples, and as much again for saving.


def tell(text: str) -> None:
    """The command's exit status must not be lost to a standard error that is full or closed."""
    with suppress(OSError):
        os.write(2, f"{printable(text)}\n".encode(locale.getpreferredencoding(), "replace"))


@dataclass
class Watch:
    pid: int
    name: str
    folder: Path
    is_child: bool
    signals: Signals
    notes: list[str]

    def run(self, began_ns: int, skip_s: float, duration_s: float | None) -> None:
        try:
            self.measure(began_ns, skip_s, duration_s or math.inf)
        except OSError as error:
            if not self.is_child:
                raise
            tell(f"synclab: the profile was not written: {error}")
        finally:
            shutil.rmtree(self.folder / LEDGERS, ignore_errors=True)
            while self.is_child and not self.signals.over.wait(LONGEST_S):
                program.reap_orphans(self.pid)

    def measure(self, began_ns: int, skip_s: float, duration_s: float) -> None:
        recorder = Recorder(self.pid, self.folder / LEDGERS if self.is_child else None)
        recorder.began_ns = began_ns
        recorder.tree.strangers |= {self.signals.witness.pid} if self.signals.witness else set()
        facts = {"name": self.name, "notes": self.notes, "skipped_s": 0.0}
        facts["date"] = datetime.now(timezone.utc).isoformat(timespec="seconds")
        is_skipping = skip_s > 0 or not self.is_child
        from_s = began_ns / 1e9 + skip_s
        until_s, save_at_s, loading_s = from_s + duration_s, 0.0, time.thread_time()

        def recording(state: str) -> Row:
            own = {"state": state, "sampling_cpu_s": time.thread_time() - loading_s}
            return recorder.recording(self.signals.over_ns) | facts | own

        try:
            while True:
                is_over = self.signals.over.is_set()
                cpu_s = time.thread_time()
                recorder.reaped_s += program.reap_orphans(self.pid) if self.is_child else 0
                recorder.sample()
                now_s, cost_s = time.monotonic(), time.thread_time() - cpu_s
                if is_over or self.pid not in recorder.tree.live:
                    break
                if is_skipping and now_s >= from_s:
                    recorder.restart()
                    is_skipping, until_s, facts["skipped_s"] = False, now_s + duration_s, skip_s
                elif now_s >= until_s:
                    break
                if now_s >= save_at_s:
                    self.save_so_far(recording("unfinished"))
                    spent_s = (time.monotonic() - now_s) / SHARE_OF_A_CORE
                    save_at_s = now_s + max(1, min(spent_s, (now_s - from_s) / 4))
                pause_s = min(max(SHORTEST_S, cost_s / SHARE_OF_A_CORE), LONGEST_S)
                next_s = (from_s if is_skipping else until_s) - time.monotonic()
                self.signals.over.wait(max(0, min(pause_s, next_s)))
        finally:
            recorder.stop()
        if is_skipping and skip_s:
            self.notes.append(f"It ended within --skip {skip_s:g}, so the whole run is shown.")
        if self.signals.over_ns and (others := sorted(recorder.tree.live.keys() - {self.pid})):
            self.notes.append(
                f"The command ended before {len(others)} of its processes, which count only "
                f"until then. To watch one that goes on: synclab profile --pid {others[0]}"
            )
        self.finish(recording("ended" if self.signals.over_ns else "stopped"))

    def save_so_far(self, recording: Row) -> None:
        """A full disk may have room again by the end."""
        try:
            save_profile(analyse(recording), self.folder)
        except OSError:
            return

    def finish(self, recording: Row) -> None:
        from synclab.profile.show import write_pages

        save_recording(recording, self.folder)
        profile = analyse(recording)
        save_profile(profile, self.folder)
        text = write_pages(profile, self.folder)
        tell(f"\n{text}") if self.is_child else say(text)
