"""Chooses the frame that stands for a Python stack."""

import re
from collections.abc import Sequence
from pathlib import Path

from synclab.stacks.frames import Frame, Place, at_line, short_path, source_of, with_frames

PASSES_ON = re.compile(r"\((self, *)?\*\w+, *\*\*\w+\)$")  # As in a decorator's wrapper.


def is_launcher(frame: Frame, called: Frame) -> bool:
    """Tells whether this is pip's script for a command, or the line that starts a worker."""
    line = source_of(frame)
    is_script = Path(frame.file).parent.name == "bin" and line.startswith("sys.exit(")
    return is_script or called.file.endswith("multiprocessing/spawn.py")


def python_place(stack: list[Frame], ends_in_users: bool, callers: Sequence[Frame] = ()) -> Place:
    """The stack is innermost first. With no line of the user's, it is the library's caller's."""

    def package(frame: Frame) -> str:
        return short_path(frame.file).partition("/")[0]

    def named(frame: Frame) -> str:
        return f"{frame.function} ({short_path(frame.file)}:{frame.line})"

    if not stack:
        return Place("a thread with no Python frames")
    above = [frame for frame in callers if not is_launcher(frame, frame)]
    is_generated = (
        stack[-1].file == "<string>"
    )  # By a library, where a file of the user's calls it.
    if above and len(stack) > 1 and (is_generated or PASSES_ON.search(source_of(stack[-1]))):
        stack = [*stack[:-1], above.pop(0)]
    if ends_in_users and len(stack) > 1 and is_launcher(stack[-1], stack[-2]):
        stack, ends_in_users, above = stack[:-1], False, []
    others = [index for index, frame in enumerate(stack) if package(frame) != package(stack[0])]
    index = len(stack) - 1 if ends_in_users else (others or [0])[0]
    beneath, called = named(stack[0]) * (index > 0), named(stack[index - 1]) * (index > 1)
    place = at_line(stack[index], ends_in_users, beneath, called)
    return with_frames(place, above, stack[:index][::-1])
