"""Two streams store the same value in one flag, as checks for overflow do."""

import cupy as cp

SOURCE = """
extern "C" __global__ void check(const float* values, int* overflowed) {
  if (values[threadIdx.x] > 100) *overflowed = 1;
}
"""
check = cp.RawKernel(SOURCE, "check")
gradients = [cp.full(256, value, dtype=cp.float32) for value in (200, 300)]
overflowed = cp.zeros(1, dtype=cp.int32)
streams = [cp.cuda.Stream(non_blocking=True) for _ in gradients]
cp.cuda.Device().synchronize()

for stream, gradient in zip(streams, gradients, strict=True):
    with stream:
        check((1,), (256,), (gradient, overflowed))

cp.cuda.Device().synchronize()
print("ok" if overflowed.get()[0] == 1 else "bad")
