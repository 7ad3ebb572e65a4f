"""A side stream writes through a tensor descriptor, and the default stream does not wait."""

import os

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

FIXED = os.environ.get("FIXED") == "1"
ROWS, TILE = 512, 64


@triton.jit
def add_one(source, target, tile: tl.constexpr):
    row = tl.program_id(0) * tile
    target.store([row, 0], source.load([row, 0]) + 1)


inputs = torch.ones(ROWS, TILE, device="cuda")
outputs, result = torch.zeros_like(inputs), torch.zeros_like(inputs)
source = TensorDescriptor.from_tensor(inputs, [TILE, TILE])
target = TensorDescriptor.from_tensor(outputs, [TILE, TILE])
side = torch.cuda.Stream()
torch.cuda.synchronize()

with torch.cuda.stream(side):
    add_one[(ROWS // TILE,)](source, target, TILE)  # RACE
if FIXED:
    torch.cuda.current_stream().wait_stream(side)
torch.mul(outputs, 3, out=result)  # RACE

torch.cuda.synchronize()
print("ok" if (result.cpu() == 6).all() else "bad")
