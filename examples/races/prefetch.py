"""A prefetcher that waits for each upload, and still has a race. FIXED=1 mends it."""

import os

import torch

batches = [torch.full((1024, 1024), float(step)).pin_memory() for step in range(8)]
total = torch.zeros(1024, 1024, device="cuda")
main, uploads = torch.cuda.current_stream(), torch.cuda.Stream()


def upload(batch):
    with torch.cuda.stream(uploads):
        on_gpu = batch.to("cuda", non_blocking=True)
    main.wait_stream(uploads)
    if os.environ.get("FIXED") == "1":
        on_gpu.record_stream(main)
    return on_gpu


for batch in batches:
    total.add_(upload(batch))
print("total:", total[0, 0].item())
