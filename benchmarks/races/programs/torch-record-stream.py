"""Without record_stream, the allocator reuses a tensor that an offload still reads."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
N = 1 << 20
inputs = torch.ones(N, device="cuda")
saved = torch.zeros(N).pin_memory()
offload = torch.cuda.Stream()
torch.cuda.synchronize()


def first_layer():
    activations = inputs * 3
    offload.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(offload):
        saved.copy_(activations, non_blocking=True)  # RACE
    if FIXED:
        activations.record_stream(offload)


first_layer()
second = inputs * 5  # RACE

torch.cuda.synchronize()
print("ok" if (saved == 3).all() and (second.cpu() == 5).all() else "bad")
