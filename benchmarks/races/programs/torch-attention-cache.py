"""A cache of keys is overwritten in a side stream while attention may still read it."""

import os

import torch
from torch.nn.functional import scaled_dot_product_attention

FIXED = os.environ.get("FIXED") == "1"

query, keys, values = (torch.ones(1, 4, 256, 64, device="cuda").bfloat16() for _ in range(3))
side = torch.cuda.Stream()
torch.cuda.synchronize()

mixed = scaled_dot_product_attention(query, keys, values)  # RACE
if FIXED:
    side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    keys.zero_()  # RACE

torch.cuda.synchronize()
print("ok" if (mixed == 1).all() else "bad")
