"""Chooses the frame that stands for a Python stack."""

from pathlib import Path

from synclab.stacks.frames import Frame, Place, at_line, short_path, source_of


def is_launcher(frame: Frame, called: Frame) -> bool:
    """Tells whether this is pip's script for a command, or the line that starts a worker."""
    line = source_of(frame)
    is_script = Path(frame.file).parent.name == "bin" and line.startswith("sys.exit(")
    return is_script or called.file.endswith("multiprocessing/spawn.py")


def python_place(stack: list[Frame], ends_in_users: bool) -> Place:
    """The stack is innermost first. With no line of the user's, it is the library's caller's."""

    def package(frame: Frame) -> str:
        return short_path(frame.file).partition("/")[0]

    def named(frame: Frame) -> str:
        return f"{frame.function} ({short_path(frame.file)}:{frame.line})"

    if ends_in_users and len(stack) > 1 and is_launcher(stack[-1], stack[-2]):
        stack, ends_in_users = stack[:-1], False
    callers = [index for index, frame in enumerate(stack) if package(frame) != package(stack[0])]
    index = len(stack) - 1 if ends_in_users else (callers or [0])[0]
    beneath, called = named(stack[0]) * (index > 0), named(stack[index - 1]) * (index > 1)
    return at_line(stack[index], ends_in_users, beneath, called)
