"""Gradient descent on a small network, compiled by JAX, with its loss read in each step."""

from typing import Any

import jax
import numpy as np
from steps import serve

seeded = np.random.default_rng(0)
inputs, *weights = jax.device_put(
    [seeded.random((1024, 1024), np.float32) / 1024 for _ in range(4)]
)


def loss_of(layers: list[Any], values: Any) -> Any:
    for layer in layers:
        values = jax.numpy.tanh(values @ layer)
    return ((values - 1) ** 2).mean()


def descend(layers: list[Any], values: Any) -> tuple[Any, list[Any]]:
    loss, slopes = jax.value_and_grad(loss_of)(layers, values)
    return loss, [layer - 0.01 * slope for layer, slope in zip(layers, slopes, strict=True)]


compiled = jax.jit(descend)


def step() -> None:
    global weights
    loss, weights = compiled(weights, inputs)
    float(loss)


serve(step, 60, lambda: np.asarray(weights[0]).tobytes())
