"""A side stream reads a bf16 product too early. Hopper writes it by tensor copies."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
N = 1024
left = torch.ones(N, N, dtype=torch.bfloat16, device="cuda")
right = torch.full_like(left, 2.0)
product, scaled = torch.zeros_like(left), torch.zeros_like(left)
side = torch.cuda.Stream()
torch.cuda.synchronize()

torch.mm(left, right, out=product)  # RACE
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    torch.mul(product, 0.5, out=scaled)  # RACE

torch.cuda.synchronize()
print("ok" if (scaled.cpu() == N).all() else "bad")
