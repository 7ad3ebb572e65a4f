"""An array goes back to its stream's pool while another stream still reads it."""

import os

import cupy as cp

FIXED = os.environ.get("FIXED") == "1"
N = 1 << 18
result = cp.zeros(N, dtype=cp.float32)
owner, reader = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
cp.cuda.Device().synchronize()

with owner:
    temporary = cp.full(N, 6, dtype=cp.float32)
reader.wait_event(owner.record())
with reader:
    cp.negative(temporary, out=result)  # RACE
if FIXED:
    owner.wait_event(reader.record())
del temporary
with owner:
    unrelated = cp.full(N, 9, dtype=cp.float32)  # RACE

cp.cuda.Device().synchronize()
print("ok" if (result.get() == -6).all() and (unrelated.get() == 9).all() else "bad")
