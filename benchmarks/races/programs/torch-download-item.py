"""A loss is moved to the CPU with non_blocking=True, and logged before it has arrived."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
errors = torch.full((1024,), 2.0, device="cuda")
loss = errors.square().mean()

on_host = loss.to("cpu", non_blocking=True)  # RACE
if FIXED:
    torch.cuda.current_stream().synchronize()
logged = on_host.item()  # RACE

torch.cuda.synchronize()
print("ok" if logged == 4 else "bad")
