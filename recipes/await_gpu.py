"""Wait for the GPU in a coroutine, while the event loop serves others. Copy this file."""

import asyncio

import torch


async def gpu_done() -> None:
    """Returns once the work that the current stream holds now has ended."""
    done = torch.cuda.Event(blocking=True)  # The thread that waits for it sleeps.
    done.record()
    await asyncio.to_thread(done.synchronize)
