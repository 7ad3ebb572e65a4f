"""After a thousand steps, a checkpoint's copy in a side stream does not wait for the last."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
STEPS = 1500

weights = torch.zeros(4096, device="cuda")
saved = torch.zeros(4096).pin_memory()
side = torch.cuda.Stream()
torch.cuda.synchronize()

for _ in range(STEPS):
    weights.add_(1)  # RACE
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    saved.copy_(weights, non_blocking=True)  # RACE

torch.cuda.synchronize()
print("ok" if (saved == STEPS).all() else "bad")
