"""Counters are cleared in the default stream, which a non-blocking stream does not wait for."""

import os

import cupy as cp

FIXED = os.environ.get("FIXED") == "1"
counts = cp.full(4096, 99, dtype=cp.int32)
worker = cp.cuda.Stream(non_blocking=True)
cp.cuda.Device().synchronize()

clearing = worker if FIXED else cp.cuda.Stream.null
counts.data.memset_async(0, counts.nbytes, clearing)  # RACE
with worker:
    counts += 1  # RACE

cp.cuda.Device().synchronize()
print("ok" if (counts.get() == 1).all() else "bad")
