"""Chooses the frame that stands for a native stack."""

import re
from pathlib import Path

from synclab.stacks.frames import Frame, Place, at_line, with_frames
from synclab.stacks.symbols import has_symbols, short_name

SYSTEM_LIBRARIES = re.compile(
    r"/(lib(cuda|cupti|c|pthread|stdc\+\+|synclab_\w+|python[\d.]*)\.so|ld-)[^/]*$"
)
INSTALLED = re.compile(
    r"/(site|dist)-packages/|^/(usr/)?lib(64)?/|/lib/python[23]|/bin/python[\d.]*$"
    r"|/lib(cu(dart|blas|dnn|fft|rand|solver|sparse|tensor|file)|nv|nccl|npp|torch|c10)[^/]*$"
)
HEADERS = re.compile(
    r"^/usr/include/|/include/(c\+\+|crt|cccl|thrust|cub|cuda)/|/include/cuda\w*\.h|tmpxft_|\.stub\.c$"
)
RUNTIME = re.compile(
    r"(\w+ )?(_*cuda[A-Z]|libcudart_static|cudart::|__cudart|__(wrapper__)?device_stub"
    r"|(std|thrust|cub|cuda)::|cu(blas|dnn|fft|rand|solver|sparse)[A-Z])"
)
MAX_CALLERS = 3


def native_place(stack: list[Frame]) -> Place:
    stack = [frame for frame in stack if not SYSTEM_LIBRARIES.search(frame.module)]
    stubs = [frame.function for frame in stack if "device_stub" in frame.function]

    def is_users(frame: Frame) -> bool:
        # nvcc makes a host function with the kernel's name, and a stub that is named after it.
        name = short_name(frame.function).rpartition("::")[2]
        is_kernel = any(f"{len(name)}{name}" in stub or f"_stub_{name}" in stub for stub in stubs)
        return not (
            INSTALLED.search(frame.module)
            or HEADERS.search(frame.file)
            or (RUNTIME.match(frame.function) and not frame.line)
            or (name and is_kernel)
        )

    if not stack:
        return Place("another place")
    own = [index for index, frame in enumerate(stack) if is_users(frame)]
    # A static runtime has functions with no symbol, which are taken for the one before them.
    last_runtime = max(
        (i for i, f in enumerate(stack) if re.match(r"_*cuda[A-Z]", f.function) and not f.line),
        default=-1,
    )
    own = [index for index in own if index > last_runtime]
    others = (index for index, frame in enumerate(stack) if "libcudart" not in frame.module)
    index = own[0] if own else next((i for i in others if i > last_runtime), 0)
    frame = stack[index]
    beneath = short_name(stack[index - 1].function) if index else ""
    if frame.line:
        callers = [stack[index] for index in own[1 : 1 + MAX_CALLERS]]
        return with_frames(at_line(frame, bool(own), beneath), callers, [])
    module = Path(frame.module).name
    if frame.function and has_symbols(frame.module):
        site = f"{short_name(frame.function)} ({module}+{frame.address:#x})"
        return Place(site, function=frame.function, beneath=beneath, is_users=bool(own))
    # With no symbols, a static runtime cannot be told from the program, so callers are named too.
    callers = stack[index : index + (4 if own else 1)]
    addresses = [f"{f.address:#x}" for f in callers if f.module == frame.module]
    return Place(f"{module}+{' < '.join(addresses)}", beneath=beneath, is_users=bool(own))
