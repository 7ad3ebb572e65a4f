"""Work on several threads, which an error or an interrupt ends at once."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0))


def in_parallel(
    work: Callable[[Item, threading.Event], Result],
    items: Iterable[Item],
    jobs: int,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """Returns the results in the items' order. `work` is to give up when its event is set."""
    stop = threading.Event()
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(work, item, stop) for item in items]
        for future in as_completed(futures):
            on_result(future.result())
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
