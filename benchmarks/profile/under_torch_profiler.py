"""Runs a program of benchmarks/exec with its steps under torch.profiler, with stacks."""

import os
import runpy
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

del sys.argv[0]
sys.path.insert(0, str(Path(sys.argv[0]).parent))
steps: Any = import_module("steps")
serve = steps.serve


def serve_profiled(*arguments: Any, **options: Any) -> None:
    with torch.profiler.profile(with_stack=True):
        serve(*arguments, **options)
        os._exit(0)  # Its analysis would take minutes, and is not what is measured.


steps.serve = serve_profiled
runpy.run_path(sys.argv[0], run_name="__main__")
