"""A graph is replayed while another stream still copies a request into its static input."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
N = 1 << 16
request = torch.full((N,), 7.0).pin_memory()
static_input = torch.zeros(N, device="cuda")
static_output = static_input * 2  # Loads the kernel ahead of the capture.
graph, upload = torch.cuda.CUDAGraph(), torch.cuda.Stream()
with torch.cuda.graph(graph):
    torch.mul(static_input, 2, out=static_output)  # RACE (either)
torch.cuda.synchronize()

with torch.cuda.stream(upload):
    static_input.copy_(request, non_blocking=True)  # RACE
if FIXED:
    torch.cuda.current_stream().wait_stream(upload)
graph.replay()  # RACE (either)

torch.cuda.synchronize()
print("ok" if (static_output.cpu() == 14).all() else "bad")
