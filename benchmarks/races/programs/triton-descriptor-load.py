"""Half of a cache is cleared while a kernel may still read it through a tensor descriptor."""

import os

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

FIXED = os.environ.get("FIXED") == "1"
ROWS, TILE = 512, 64


@triton.jit
def sum_rows(tiles, sums, tile: tl.constexpr):
    row = tl.program_id(0) * tile
    tl.store(sums + row + tl.arange(0, tile), tl.sum(tiles.load([row, 0]), axis=1))


cache = torch.ones(ROWS, TILE, device="cuda")
sums = torch.zeros(ROWS, device="cuda")
tiles = TensorDescriptor.from_tensor(cache, [TILE, TILE])
side = torch.cuda.Stream()
torch.cuda.synchronize()

sum_rows[(ROWS // TILE,)](tiles, sums, TILE)  # RACE
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    cache[ROWS // 2 :].zero_()  # RACE

torch.cuda.synchronize()
print("ok" if (sums.cpu() == TILE).all() else "bad")
