"""The labs' gate, for any Python library that works in CUDA's default stream."""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Holds its stream until flags[0] is set. After so many nanoseconds it sets flags[1], and gives up.
KERNEL = b"""
.version 6.0
.target sm_50
.address_size 64
.entry gate(.param .u64 flags, .param .u64 patience) {
  .reg .u64 at, end, now;
  .reg .u32 open;
  .reg .pred go;
  ld.param.u64 at, [flags];
  ld.param.u64 end, [patience];
  mov.u64 now, %globaltimer;
  add.u64 end, end, now;
HOLD:
  ld.volatile.u32 open, [at];
  setp.ne.u32 go, open, 0;
  @go ret;
  mov.u64 now, %globaltimer;
  setp.lt.u64 go, now, end;
  @go bra HOLD;
  st.volatile.u32 [at+4], 1;
  ret;
}
"""
LONGEST_S = 1.0  # Well under the 2 s after which a display's watchdog stops a kernel.
Call = Callable[[], object]


class Gate:
    """Make it once the library has used the GPU from this thread."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        module, self.kernel, self.address = (ctypes.c_void_p() for _ in range(3))
        self.call("cuModuleLoadData", ctypes.byref(module), KERNEL)
        self.call("cuModuleGetFunction", ctypes.byref(self.kernel), module, b"gate")
        self.call("cuMemAllocHost_v2", ctypes.byref(self.address), ctypes.c_size_t(8))
        self.flags = ctypes.cast(self.address, ctypes.POINTER(ctypes.c_uint32))

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA driver error {status}")

    @property
    def gave_up(self) -> bool:
        return bool(self.flags[1])

    @contextmanager
    def closed(self, deadline_s: float = LONGEST_S) -> Iterator[None]:
        self.call("cuCtxSynchronize")
        self.flags[0] = self.flags[1] = 0
        patience = ctypes.c_uint64(int(1e9 * min(deadline_s, LONGEST_S)))
        arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, (self.address, patience)))
        self.call("cuLaunchKernel", self.kernel, *[1] * 6, 0, None, arguments, None)
        try:
            yield
        finally:
            self.flags[0] = 1
            self.call("cuCtxSynchronize")

    def blocks(self, call: Call, prepare: Call = lambda: None) -> bool:
        """One early return proves that it does not wait. A late one may be a slow call."""

        def is_late(deadline_s: float) -> bool:
            prepare()
            with self.closed(deadline_s):
                call()
                return self.gave_up

        for _ in range(2):  # The first loads its kernels, and fills the library's caches.
            prepare()
            began = time.perf_counter()
            call()
        anyway_s = time.perf_counter() - began
        return is_late(0.005 + 2 * anyway_s) and is_late(0.04 + 4 * anyway_s)
