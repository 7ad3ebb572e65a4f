"""Finds the places of many stacks at once, so that binutils runs once for each module."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from synclab.stacks.frames import Frame, Place
from synclab.stacks.native import SYSTEM_LIBRARIES, native_place
from synclab.stacks.python import python_place
from synclab.stacks.symbols import Symbols


class PythonStack(NamedTuple):
    frames: list[Frame]  # The innermost first.
    ends_in_users: bool
    callers: Sequence[Frame] = ()  # More of the user's frames, the nearest first.

    @staticmethod
    def described(entry: dict[str, Any]) -> "PythonStack":
        """Reads what `describe` writes, in tools/shared/python_stack.cpp."""
        frames = [Frame(function, file, line) for file, function, line in entry["python"]]
        own = len(frames) - entry["callers"]
        return PythonStack(frames[:own], bool(entry["users"]), frames[own:])


class NativeStack(NamedTuple):
    addresses: list[tuple[str, int]]  # The innermost first, each with its module.


def places_of(stacks: Sequence[PythonStack | NativeStack], symbols: Symbols) -> list[Place]:
    unknown = defaultdict(set)
    for stack in stacks:
        for module, address in stack.addresses if isinstance(stack, NativeStack) else ():
            if (module, address) not in symbols.frames and not SYSTEM_LIBRARIES.search(module):
                unknown[module].add(address)
    for module, addresses in unknown.items():
        symbols.look_up(module, sorted(addresses))
    return [
        python_place(*stack)
        if isinstance(stack, PythonStack)
        else native_place([frame for at in stack.addresses for frame in symbols.frames_at(*at)])
        for stack in stacks
    ]
