"""An event is recorded in the current stream, and not in the one that does the work."""

import os

import cupy as cp

FIXED = os.environ.get("FIXED") == "1"
signal = cp.full(1 << 16, 3, dtype=cp.float32)
power, scaled = cp.zeros_like(signal), cp.zeros_like(signal)
producer, consumer = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
ready = cp.cuda.Event(disable_timing=True)
cp.cuda.Device().synchronize()

with producer:
    cp.multiply(signal, signal, out=power)  # RACE
ready.record(producer if FIXED else None)
consumer.wait_event(ready)
with consumer:
    cp.multiply(power, signal, out=scaled)  # RACE

cp.cuda.Device().synchronize()
print("ok" if (scaled.get() == 27).all() else "bad")
