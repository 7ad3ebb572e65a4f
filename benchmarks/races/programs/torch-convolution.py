"""The next frame is written over the one that a convolution may still be reading."""

import os

import torch

FIXED = os.environ.get("FIXED") == "1"
LAYOUT = torch.channels_last
frame = torch.ones(8, 64, 32, 32, dtype=torch.float16, device="cuda").to(memory_format=LAYOUT)
filters = torch.ones(64, 64, 3, 3, dtype=torch.float16, device="cuda").to(memory_format=LAYOUT)
next_frame = torch.full_like(frame, 2.0)
decoder = torch.cuda.Stream()
torch.cuda.synchronize()

features = torch.nn.functional.conv2d(frame, filters)  # RACE
if FIXED:
    decoder.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(decoder):
    frame.copy_(next_frame)  # RACE

torch.cuda.synchronize()
print("ok" if ((features.cpu() - 64 * 9).abs() < 2).all() else "bad")
