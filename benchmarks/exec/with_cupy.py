"""An iteration that reads three numbers back in each step, as a solver's loop does."""

import cupy
from steps import serve

matrix = cupy.random.RandomState(0).rand(15_000, 15_000, dtype=cupy.float32)
vector = cupy.ones(15_000, dtype=cupy.float32)


def step() -> None:
    global vector
    image = matrix @ vector
    image /= float(cupy.linalg.norm(image))
    back = matrix.T @ image
    vector = back / float(cupy.linalg.norm(back))
    float((matrix @ vector).max())


serve(step, 120, lambda: bytes(vector.get().tobytes()))
