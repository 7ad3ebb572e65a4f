"""One pinned buffer stages every layer's weights, and is refilled under its own upload."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
LAYERS, N = 3, 1 << 17
checkpoint = [torch.full((N,), layer + 1.0) for layer in range(LAYERS)]
weights = torch.zeros(LAYERS, N, device="cuda")
staging = torch.zeros(N).pin_memory()
upload = torch.cuda.Stream()
torch.cuda.synchronize()

with torch.cuda.stream(upload):
    for layer, stored in enumerate(checkpoint):
        staging.copy_(stored)  # RACE
        weights[layer].copy_(staging, non_blocking=True)  # RACE
        if FIXED:
            upload.synchronize()

torch.cuda.synchronize()
print("ok" if torch.equal(weights.cpu(), torch.stack(checkpoint)) else "bad")
