"""A bf16 product starts before its weights are uploaded. Hopper reads them by tensor copies."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
N = 1024
stored = torch.full((N, N), 2.0, dtype=torch.bfloat16).pin_memory()
weights = torch.zeros(N, N, dtype=torch.bfloat16, device="cuda")
inputs = torch.ones_like(weights)
product = inputs @ weights  # The first product sets cuBLAS up, which may wait for the GPU.
upload = torch.cuda.Stream()
torch.cuda.synchronize()

with torch.cuda.stream(upload):
    weights.copy_(stored, non_blocking=True)  # RACE
if FIXED:
    torch.cuda.current_stream().wait_stream(upload)
torch.mm(inputs, weights, out=product)  # RACE

torch.cuda.synchronize()
print("ok" if (product.cpu() == 2 * N).all() else "bad")
