"""Trains a small classifier on random images."""

import torch
from torch import nn

torch.manual_seed(0)
images, labels = (
    torch.rand(4096, 3 * 32 * 32).pin_memory(),
    torch.randint(10, (4096,), device="cuda"),
)
model = nn.Sequential(nn.Linear(3 * 32 * 32, 4096), nn.ReLU(), nn.Linear(4096, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

for _ in range(300):
    scores = model(images.to("cuda", non_blocking=True))
    loss = nn.functional.cross_entropy(scores, labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    right = (scores.argmax(1) == labels)[:256].sum()
print(f"{right} of 256 right")
