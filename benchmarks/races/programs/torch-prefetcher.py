"""A prefetcher waits until a slot is full, but refills it while a step may still read it."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
STEPS, N = 6, 1 << 16
batches = [torch.full((N,), step + 1.0).pin_memory() for step in range(STEPS)]
slots = [torch.zeros(N, device="cuda") for _ in range(2)]
total = torch.zeros(N, device="cuda")
main, upload = torch.cuda.current_stream(), torch.cuda.Stream()
torch.cuda.synchronize()


def prefetch(step):
    if FIXED:
        upload.wait_stream(main)
    with torch.cuda.stream(upload):
        slots[step % 2].copy_(batches[step], non_blocking=True)  # RACE


prefetch(0)
for step in range(STEPS):
    main.wait_stream(upload)
    if step + 1 < STEPS:
        prefetch(step + 1)
    total.add_(slots[step % 2])  # RACE

torch.cuda.synchronize()
print("ok" if (total.cpu() == sum(range(STEPS + 1))).all() else "bad")
