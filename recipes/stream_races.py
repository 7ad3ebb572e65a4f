"""Five missing waits in PyTorch and CuPy, each with its fix.

A gate holds the default stream, as a busy GPU would. Each function is to leave `value` in `result`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gate import Gate

TRIES = 20
WARM_UPS = 2  # They load the kernels and fill the pools, which may wait.
SIZE = 1000


@dataclass
class Bench:
    torch: Any
    cupy: Any
    side: Any  # A second stream, of the library that uses it.
    data: Any
    pinned: Any
    result: Any


def wait_stream(bench: Bench, value: float, fixed: bool) -> None:
    bench.data.fill_(value)
    if fixed:
        bench.side.wait_stream(bench.torch.cuda.current_stream())
    with bench.torch.cuda.stream(bench.side):
        bench.result.copy_(bench.data)


def record_stream(bench: Bench, value: float, fixed: bool) -> None:
    torch, main = bench.torch, bench.torch.cuda.current_stream()
    with torch.cuda.stream(bench.side):
        batch = torch.full((SIZE,), value, device="cuda")
    main.wait_stream(bench.side)
    bench.result.copy_(batch)
    if fixed:
        batch.record_stream(main)
    del batch
    with torch.cuda.stream(bench.side):
        torch.full((SIZE,), -1.0, device="cuda")


def pinned_refill(bench: Bench, value: float, fixed: bool) -> None:
    bench.pinned.fill_(value)
    bench.result.copy_(bench.pinned, non_blocking=True)
    uploaded = bench.torch.cuda.current_stream().record_event()
    if fixed:
        uploaded.synchronize()
    bench.pinned.fill_(-1)


def cupy_pool(bench: Bench, value: float, fixed: bool) -> None:
    cupy = bench.cupy
    with bench.side:
        batch = cupy.full(SIZE, value, "float32")
    bench.side.synchronize()
    cupy.copyto(bench.result, batch)
    if fixed:
        bench.side.wait_event(cupy.cuda.get_current_stream().record())
    del batch
    with bench.side:
        cupy.full(SIZE, -1, "float32")


def dlpack(bench: Bench, value: float, fixed: bool) -> None:
    bench.data.fill_(value)
    with bench.side:
        given = bench.data if fixed else bench.torch.utils.dlpack.to_dlpack(bench.data)
        bench.cupy.copyto(bench.result, bench.cupy.from_dlpack(given))


Race = Callable[[Bench, float, bool], None]
IN_PYTORCH: list[Race] = [wait_stream, record_stream, pinned_refill]
WITH_CUPY: list[Race] = [cupy_pool, dlpack]


def name_of(race: Race, version: str) -> str:
    return f"races/race:{race.__name__}/version:{version}"


def count_wrong(gate: Gate, race: Race, fixed: bool, torch: Any, cupy: Any) -> dict[str, int]:
    """`cupy` is None for a race in PyTorch alone."""
    side = cupy.cuda.Stream(non_blocking=True) if cupy else torch.cuda.Stream()
    result = cupy.zeros(SIZE, "float32") if cupy else torch.zeros(SIZE, device="cuda")
    data, pinned = torch.zeros(SIZE, device="cuda"), torch.zeros(SIZE).pin_memory()
    bench, wrong = Bench(torch, cupy, side, data, pinned, result), 0
    for attempt in range(WARM_UPS + TRIES):
        counts = attempt >= WARM_UPS
        # The fixed version waits for the gate, which then has to give up.
        with gate.closed(0.5 if counts and not fixed else 0.002):
            race(bench, attempt + 1.0, fixed)
            side.synchronize()
        wrong += counts and not bool((result == attempt + 1).all())
    return {"wrong": wrong, "tries": TRIES}
