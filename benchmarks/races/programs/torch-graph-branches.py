"""A capture forks too early, so one branch of the graph reads what the other writes."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
inputs = torch.ones(1 << 16, device="cuda")
hidden = inputs * 0  # These two also load the kernels ahead of the capture.
output = hidden + 0
graph, branch = torch.cuda.CUDAGraph(), torch.cuda.Stream()

with torch.cuda.graph(graph):
    origin = torch.cuda.current_stream()
    branch.wait_stream(origin)
    torch.mul(inputs, 3, out=hidden)  # RACE
    if FIXED:
        branch.wait_stream(origin)
    with torch.cuda.stream(branch):
        torch.add(hidden, 1, out=output)  # RACE
    origin.wait_stream(branch)
torch.cuda.synchronize()
graph.replay()

torch.cuda.synchronize()
print("ok" if (output.cpu() == 4).all() else "bad")
