"""Two streams write every other column of one tensor, and then the same counts into another."""

import torch

grid = torch.zeros(1024, 1024, device="cuda")
counts = torch.zeros(100_000, device="cuda")
streams = [torch.cuda.Stream(), torch.cuda.Stream()]
torch.cuda.synchronize()

for index, stream in enumerate(streams):
    with torch.cuda.stream(stream):
        grid[:, index::2].add_(index + 1)
        torch.arange(100_000, out=counts)

torch.cuda.synchronize()
print("ok" if grid.mean() == 1.5 and counts[-1] == 99_999 else "bad")
