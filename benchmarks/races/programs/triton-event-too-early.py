"""An event is recorded before the kernel that it is meant to stand for."""

import os

import torch
import triton
import triton.language as tl

FIXED = os.environ.get("FIXED") == "1"
N, BLOCK = 1 << 16, 1024


@triton.jit
def double(source, target, block: tl.constexpr):
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + offsets, 2 * tl.load(source + offsets))


first = torch.ones(N, device="cuda")
second, third = torch.zeros_like(first), torch.zeros_like(first)
side, ready = torch.cuda.Stream(), torch.cuda.Event()
torch.cuda.synchronize()

ready.record()
double[(N // BLOCK,)](first, second, BLOCK)  # RACE
if FIXED:
    ready.record()
side.wait_event(ready)
with torch.cuda.stream(side):
    double[(N // BLOCK,)](second, third, BLOCK)  # RACE

torch.cuda.synchronize()
print("ok" if (third.cpu() == 4).all() else "bad")
