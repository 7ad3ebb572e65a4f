"""Leaving a stream's `with` block is taken for a wait, so a sum reads unfinished work."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
features = torch.ones(256, 256, device="cuda")
main, side = torch.cuda.current_stream(), torch.cuda.Stream()
torch.cuda.synchronize()

with torch.cuda.stream(side):
    shifted = features + 2  # RACE
if FIXED:
    main.wait_stream(side)
totals = shifted.sum(dim=1)  # RACE

torch.cuda.synchronize()
print("ok" if (totals.cpu() == 3 * 256).all() else "bad")
