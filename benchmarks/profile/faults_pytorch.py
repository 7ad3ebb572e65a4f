"""Small PyTorch programs with one fault each. Usage: NAME faulty|fixed"""

import os
import sys

if sys.argv[1] == "thread_pool":
    os.environ.update(OMP_WAIT_POLICY="ACTIVE", OMP_NUM_THREADS="4")

import torch
from workloads import Step, run


def sleep_until_done() -> None:
    done = torch.cuda.Event(blocking=True)
    done.record()
    done.synchronize()


def spinning_wait(fixed: bool) -> tuple[Step, int]:
    values = torch.ones(1 << 29, device="cuda")

    def step() -> None:
        for _ in range(8):
            values.sin_()
        if fixed:
            sleep_until_done()
        else:
            torch.cuda.synchronize()  # FAULT spinning_wait

    return step, 60


def small_waits(fixed: bool) -> tuple[Step, int]:
    values, losses = torch.ones(1 << 16, device="cuda"), []

    def step() -> None:
        loss = values.sum()
        losses.append(loss if fixed else loss.item())  # FAULT small_waits

    return step, 25_000


def pageable_copy(fixed: bool) -> tuple[Step, int]:
    batch = torch.ones(8 << 20, pin_memory=fixed)

    def step() -> None:
        on_gpu = batch.to("cuda", non_blocking=True)  # FAULT pageable_copy
        on_gpu.sin_()

    return step, 200


def allocation_waits(fixed: bool) -> tuple[Step, int]:
    def step() -> None:
        torch.ones(1 << 26, device="cuda")  # FAULT allocation_waits
        if not fixed:
            torch.cuda.empty_cache()  # FAULT allocation_waits

    return step, 700


def launch_bound(fixed: bool) -> tuple[Step, int]:
    values, graph = torch.ones(1024, device="cuda"), torch.cuda.CUDAGraph()

    def launch_all() -> None:
        for _ in range(100):
            values.sin_()  # FAULT launch_bound

    if fixed:
        launch_all()
        with torch.cuda.graph(graph):
            launch_all()
    return graph.replay if fixed else launch_all, 1000


def clean(_: bool) -> tuple[Step, int]:
    return spinning_wait(True)


def thread_pool(_: bool) -> tuple[Step, int]:
    on_gpu, steps = spinning_wait(True)
    on_host = torch.ones(1 << 18)
    return lambda: (on_host.sin_(), on_gpu()), steps


torch.cuda.synchronize()
run(globals(), sleep_until_done)
