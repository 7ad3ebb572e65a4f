"""Gives two runs, one after the other, the same standard input."""

import os
import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

POLL_S = 0.05
CHUNK_BYTES = 1 << 16


def feed(pipe: int, kept: Path, stop: threading.Event, reads_on: bool) -> None:
    """Writes what has been kept, and then what comes, which it keeps too."""
    os.set_blocking(pipe, False)
    with suppress(OSError), kept.open("ab", 0) as keeping, kept.open("rb", 0) as earlier:
        data = b""
        while not stop.is_set():
            if data := data or earlier.read(CHUNK_BYTES):
                if select.select([], [pipe], [], POLL_S)[1]:
                    data = data[os.write(pipe, data) :]
            elif not reads_on or (
                select.select([0], [], [], POLL_S)[0] and not keeping.write(os.read(0, CHUNK_BYTES))
            ):
                break
    os.close(pipe)


@contextmanager
def shared_input(kept: Path, reads_on: bool = True) -> Iterator[int]:
    """Yields a descriptor that gives this process's input from its start.

    Without `reads_on`, it ends where the earlier runs stopped reading.
    """
    if Path("/dev/stdin").is_file():
        start = os.lseek(0, 0, os.SEEK_CUR)
        with Path("/dev/stdin").open("rb") as file:
            file.seek(start)
            yield file.fileno()
        return
    reading, writing = os.pipe()
    stop = threading.Event()
    feeder = threading.Thread(target=feed, args=(writing, kept, stop, reads_on))
    feeder.start()
    try:
        yield reading
    finally:
        stop.set()
        feeder.join()
        os.close(reading)
