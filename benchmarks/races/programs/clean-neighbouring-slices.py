"""Two streams write neighbouring slices of one tensor, which meet even at odd bytes."""

import torch

N = 4096
streams = torch.cuda.Stream(), torch.cuda.Stream()
ok = True
for dtype, cut in (torch.float32, N // 2), (torch.float32, 1001), (torch.uint8, 1001):
    expected = torch.cat([torch.full((cut,), 1), torch.full((N - cut,), 2)]).to(dtype)
    pinned = expected.pin_memory()
    shared = torch.zeros(N, dtype=dtype, device="cuda")
    torch.cuda.synchronize()
    for stream, part in zip(streams, (slice(0, cut), slice(cut, N)), strict=True):
        with torch.cuda.stream(stream):
            shared[part].copy_(pinned[part], non_blocking=True)
            shared[part].mul_(3)
    torch.cuda.synchronize()
    ok &= torch.equal(shared.cpu(), expected * 3)
print("ok" if ok else "bad")
