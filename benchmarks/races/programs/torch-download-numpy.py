"""NumPy reads an image from a pinned buffer while its download may still be running."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
image = torch.full((3, 128, 128), 200, dtype=torch.uint8, device="cuda")
pinned = torch.zeros(image.shape, dtype=torch.uint8).pin_memory()
pixels = pinned.numpy()
arrived = torch.cuda.Event()
torch.cuda.synchronize()

pinned.copy_(image, non_blocking=True)  # RACE
arrived.record()
if FIXED:
    arrived.synchronize()
darkest = pixels.min()  # RACE

torch.cuda.synchronize()
print("ok" if darkest == 200 else "bad")
