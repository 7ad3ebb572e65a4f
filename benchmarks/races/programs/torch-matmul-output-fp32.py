"""An fp32 product is downloaded without a wait for the side stream that computes it."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
N = 1024
torch.set_float32_matmul_precision("high")  # TF32, whose kernels use tensor copies on Hopper.
inputs = torch.ones(N, N, device="cuda")
weights = torch.full_like(inputs, 3.0)
side = torch.cuda.Stream()
torch.cuda.synchronize()

with torch.cuda.stream(side):
    product = inputs @ weights.T  # RACE
if FIXED:
    torch.cuda.current_stream().wait_stream(side)
on_host = product.cpu()  # RACE

torch.cuda.synchronize()
print("ok" if (on_host == 3 * N).all() else "bad")
