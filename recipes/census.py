"""Which ordinary operations of PyTorch and CuPy wait for the GPU, and two mistakes that follow."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

from gate import Call, Gate

Counters = dict[str, float]
IN_BOTH = (
    "add",
    "item",
    "cpu",
    "print",
    "if",
    "mask",
    "nonzero",
    "unique",
    "from_list",
    "to",
    "empty_cache",
    "synchronize",
    "event",
)
ONLY_PYTORCH = ("to_non_blocking", "to_pinned", "to_pinned_non_blocking", "cpu_non_blocking")
OPERATIONS = {"pytorch": IN_BOTH + ONLY_PYTORCH, "cupy": IN_BOTH}
CACHED_BYTES = 64 << 20
TRIES = 20
TIMERS = ("no_sync", "sync", "events")


def in_pytorch(torch: Any) -> dict[str, Call]:
    x, one = torch.arange(1000.0, device="cuda"), torch.ones(1, device="cuda")
    mask, host = x > 500, torch.ones(1000)
    pinned = host.pin_memory()
    return {
        "add": lambda: x + x,
        "item": lambda: one.item(),
        "cpu": lambda: x.cpu(),
        "print": lambda: str(one),
        "if": lambda: bool(one),
        "mask": lambda: x[mask],
        "nonzero": lambda: x.nonzero(),
        "unique": lambda: x.unique(),
        "from_list": lambda: torch.tensor([1.0, 2.0], device="cuda"),
        "to": lambda: host.to("cuda"),
        "to_non_blocking": lambda: host.to("cuda", non_blocking=True),
        "to_pinned": lambda: pinned.to("cuda"),
        "to_pinned_non_blocking": lambda: pinned.to("cuda", non_blocking=True),
        "cpu_non_blocking": lambda: x.to("cpu", non_blocking=True),
        "empty_cache": torch.cuda.empty_cache,
        "synchronize": torch.cuda.synchronize,
        "event": lambda: torch.cuda.current_stream().record_event().synchronize(),
    }


def in_cupy(cupy: Any) -> dict[str, Call]:
    x, one = cupy.arange(1000, dtype="float32"), cupy.ones(1, "float32")
    mask, host = x > 500, x.get()
    return {
        "add": lambda: x + x,
        "item": lambda: one.item(),
        "cpu": lambda: x.get(),
        "print": lambda: str(one),
        "if": lambda: bool(one),
        "mask": lambda: x[mask],
        "nonzero": lambda: x.nonzero(),
        "unique": lambda: cupy.unique(x),
        "from_list": lambda: cupy.array([1.0, 2.0]),
        "to": lambda: cupy.asarray(host),
        "empty_cache": cupy.get_default_memory_pool().free_all_blocks,
        "synchronize": cupy.cuda.Device().synchronize,
        "event": lambda: cupy.cuda.get_current_stream().record().synchronize(),
    }


def is_noticed(torch: Any, call: Call) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That the mode is a prototype.
        torch.cuda.set_sync_debug_mode("error")
    try:
        call()
    except RuntimeError as error:
        if "synchronizing" not in str(error):
            raise
        return True
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return False


def census(gate: Gate, name: str, library: Any) -> Iterator[tuple[str, Counters]]:
    is_torch = name == "pytorch"
    calls = in_pytorch(library) if is_torch else in_cupy(library)

    def fill_cache() -> None:  # So that there is something to free.
        library.empty(CACHED_BYTES // 4, **({"device": "cuda"} if is_torch else {}))

    control = gate.blocks(lambda: gate.driver.cuStreamQuery(None))
    for operation in OPERATIONS[name]:
        counters = {
            "blocked": gate.blocks(calls[operation], fill_cache),
            "control_blocked": control,
        }
        if is_torch:
            fill_cache()
            counters["noticed"] = is_noticed(library, calls[operation])
        yield (
            f"census/library:{name}/operation:{operation}",
            {k: int(v) for k, v in counters.items()},
        )


def early_read(gate: Gate, torch: Any, fixed: bool) -> Counters:
    """The gate stands for a busy GPU. The fixed version waits, so there it has to give up."""
    wrong = 0
    for attempt in range(TRIES + 1):  # The first allocates the pinned memory, and does not count.
        value = attempt + TRIES * (1 + 2 * fixed)
        result = torch.full((1000,), float(value), device="cuda")
        with gate.closed(0.002 if fixed else 0.5):
            host = result.to("cpu", non_blocking=True)
            if fixed:
                torch.cuda.synchronize()
            wrong += attempt > 0 and host.numpy()[0] != value
    return {"wrong": int(wrong), "tries": TRIES}


def timer(torch: Any, way: str, cycles: int) -> Counters:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda.synchronize()
    start.record()
    began = time.perf_counter()
    torch.cuda._sleep(cycles)
    if way == "sync":
        torch.cuda.synchronize()
    reading_us = 1e6 * (time.perf_counter() - began)
    stop.record()
    stop.synchronize()
    return {"reading_us": 1e3 * start.elapsed_time(stop) if way == "events" else reading_us}
