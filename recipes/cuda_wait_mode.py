"""Choose how a Python program waits for the GPU. Copy this file, and call `set_wait_mode`.

PyTorch has no such setting, but it works in the device's primary context, and the driver lets
anyone in the process set that context's flags.
"""

import ctypes

MODES = {"auto": 0, "spin": 1, "yield": 2, "blocking": 4}  # CU_CTX_SCHED_* in cuda.h
MODE_BITS = 7


def set_wait_mode(mode: str, device: int = 0) -> None:
    """Set the schedule mode of one GPU for this process, before or after its first use.

    This starts CUDA, so a process that is forked afterwards cannot use the GPU. Call it in each
    such worker instead, after the fork.
    """
    if mode not in MODES:
        raise ValueError(f"unknown mode {mode!r}: choose one of {', '.join(MODES)}")
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA driver error {status}")

    handle, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(handle), device)
    call("cuDevicePrimaryCtxGetState", handle, ctypes.byref(flags), ctypes.byref(active))
    call("cuDevicePrimaryCtxSetFlags_v2", handle, flags.value & ~MODE_BITS | MODES[mode])
