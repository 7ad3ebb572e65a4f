"""Small CuPy programs with one fault each. Usage: NAME faulty|fixed"""

import time

import cupy
from workloads import Step, run

relax = cupy.ElementwiseKernel("float32 x", "float32 y", "y = sinf(x)", "relax")


def sleep_until_done() -> None:
    done = cupy.cuda.Event(block=True)
    done.record()
    done.synchronize()


def small_waits(fixed: bool) -> tuple[Step, int]:
    values = cupy.ones(1024, cupy.float32)
    first = values[0]

    def step() -> None:
        relax(values, values)
        if not fixed and float(first) > 2:  # FAULT small_waits
            raise ArithmeticError("it has diverged")

    return step, 20_000


def query_loop(fixed: bool) -> tuple[Step, int]:
    values, event = cupy.ones(1 << 29, cupy.float32), cupy.cuda.Event()

    def step() -> None:
        for _ in range(4):
            relax(values, values)
        event.record()
        while not event.done:  # FAULT query_loop
            if fixed:
                time.sleep(0.001)

    return step, 80


def clean(_: bool) -> tuple[Step, int]:
    values = cupy.ones(1 << 29, cupy.float32)

    def step() -> None:
        for _ in range(8):
            relax(values, values)
        sleep_until_done()

    return step, 50


cupy.cuda.Device().synchronize()
run(globals(), sleep_until_done)
