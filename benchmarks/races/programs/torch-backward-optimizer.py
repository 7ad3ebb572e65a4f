"""The optimizer waits for a side stream's forward pass, but not for its backward pass."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
weights = torch.full((1 << 16,), 5.0, device="cuda", requires_grad=True)
inputs = torch.full((1 << 16,), 2.0, device="cuda")
optimizer = torch.optim.SGD([weights], lr=0.5)
main, side = torch.cuda.current_stream(), torch.cuda.Stream()
torch.cuda.synchronize()

with torch.cuda.stream(side):
    loss = (weights * inputs).sum()
    main.wait_stream(side)
    loss.backward()  # RACE
if FIXED:
    main.wait_stream(side)
optimizer.step()  # RACE

torch.cuda.synchronize()
print("ok" if (weights.detach().cpu() == 4).all() else "bad")
