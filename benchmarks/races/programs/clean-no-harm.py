"""System calls, a fork and crash handlers all work beside a pending copy on the same page."""

import ctypes
import faulthandler
import os
import resource
import signal
import socket
import tempfile

import torch

page = torch.zeros(4096, dtype=torch.uint8).pin_memory()
neighbour = page.numpy()[2048:2052]
source = torch.full((1024,), 9, dtype=torch.uint8, device="cuda")
sender, receiver = socket.socketpair()
with tempfile.TemporaryFile(buffering=0) as file, tempfile.TemporaryFile() as crash_log:
    faulthandler.enable(crash_log)
    page[:1024].copy_(source, non_blocking=True)
    neighbour[:] = list(b"abcd")
    assert os.write(file.fileno(), neighbour) == 4
    file.seek(2)
    assert file.readinto(neighbour) == 2
    sender.sendall(neighbour)
    assert receiver.recv_into(neighbour[1:], 3) == 3
    if (worker := os.fork()) == 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)  # A real crash, which faulthandler must report.
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]) == -signal.SIGSEGV
    assert os.pread(crash_log.fileno(), 1 << 16, 0).count(b"Segmentation fault") == 1
    faulthandler.disable()

caught = []
signal.signal(signal.SIGSEGV, lambda number, _: caught.append(number))
text = neighbour.tobytes()  # The handler must not hear of this read.
signal.raise_signal(signal.SIGSEGV)
torch.cuda.synchronize()
ok = caught == [signal.SIGSEGV] and text == b"ccdc" and (page[:1024] == 9).all()
print("ok" if ok else "bad")
