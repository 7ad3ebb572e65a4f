"""A side stream starts on a tensor without waiting for the stream that computes it."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
logits = torch.full((1 << 16,), 3.0, device="cuda")
clipped = torch.zeros_like(logits)
side = torch.cuda.Stream()
torch.cuda.synchronize()

logits.mul_(4)  # RACE
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    torch.clamp(logits, max=10, out=clipped)  # RACE

torch.cuda.synchronize()
print("ok" if (clipped.cpu() == 10).all() else "bad")
