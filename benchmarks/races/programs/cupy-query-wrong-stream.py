"""The host polls the stream that computed a result, and not the one that downloads it."""

import os

import cupy as cp
import cupyx

FIXED = os.environ.get("FIXED") == "1"
pinned = cupyx.zeros_pinned(4096, dtype=cp.int32)
compute, download = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)

with compute:
    labels = cp.full(4096, 5, dtype=cp.int32)
download.wait_event(compute.record())
labels.get(stream=download, out=pinned, blocking=False)  # RACE
polled = download if FIXED else compute
while not polled.done:
    pass
last = pinned[-1]  # RACE

cp.cuda.Device().synchronize()
print("ok" if last == 5 else "bad")
