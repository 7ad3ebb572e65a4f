"""A host function that reads a download is queued in the stream that only computed it."""

import os

import cupy as cp
import cupyx

FIXED = os.environ.get("FIXED") == "1"
pinned = cupyx.zeros_pinned(4096, dtype=cp.int32)
compute, download = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
totals = []


def add_up(results):
    totals.append(results.sum())  # RACE (either)


with compute:
    scores = cp.full(4096, 2, dtype=cp.int32)
download.wait_event(compute.record())
scores.get(stream=download, out=pinned, blocking=False)  # RACE
stream = download if FIXED else compute
stream.launch_host_func(add_up, pinned)  # RACE (either)

stream.synchronize()
cp.cuda.Device().synchronize()
print("ok" if totals == [2 * 4096] else "bad")
