"""How late does asyncio's event loop run another task, while one waits for the GPU?"""

import asyncio
import time
from typing import Any

WAYS = ("synchronize", "awaited")
TICK_S = 0.001


async def worst_delay_us(torch: Any, way: str, cycles: int) -> float:
    from await_gpu import gpu_done  # It needs PyTorch, which listing the cases does not.

    async def request() -> None:
        torch.cuda._sleep(cycles)
        if way == "awaited":
            await gpu_done()
        else:
            torch.cuda.synchronize()

    await gpu_done()  # Starts the thread.
    task, worst_s = asyncio.create_task(request()), 0.0
    while not task.done():
        began = time.perf_counter()
        await asyncio.sleep(TICK_S)
        worst_s = max(worst_s, time.perf_counter() - began - TICK_S)
    await task
    if not torch.cuda.current_stream().query():
        raise RuntimeError("the wait ended before its kernel")
    return 1e6 * worst_s
