"""What the library could not see, by the reason that it gives."""

NEWER = " A newer Sanitizer library sees more: pip install -U nvidia-cuda-sanitizer-api"
HELPED_BY_NEWER = {"direction", "flag", "tensor_copies"}

GAPS = {
    "not_started": "A process was not checked at all: the Sanitizer library refused to start. It "
    "shares the driver with no other tool, and does not support every GPU or virtual machine.",
    "cut_short": "A process was killed, was still running, or could not save what it had found.",
    "unfinished": "A kernel had not ended, or had failed, when its process did.",
    "kernel": "A kernel's accesses could not be watched.",
    "table_full": "A kernel or a graph touched more memory than there was room to note.",
    "tensor_copies": "A kernel has tensor copies whose addresses were not found.",
    "direction": "Two kernels in no order share a tensor, and whether one writes it is not known.",
    "which_bytes": "Two uses in no order are near each other, and whether they share a byte is not "
    "known.",
    "flag": "Two uses are in order only if a flag in memory is used rightly, which was assumed.",
    "host_function": "A host function was assumed to tell the host how far its stream had come.",
    "order": "An event of a launch, or of a whole context, was assumed to order all before it.",
    "repeat": "A launch was assumed to touch what an identical one had, and then other work "
    "overlapped it.",
    "forgotten": "Work was in no order with accesses so old that they had been dropped.",
    "too_many": "There were more races than the limit, and the rest are not listed.",
    "graph": "A graph has conditions, or cannot be followed, and was taken for a chain.",
    "copy": "The bytes of a copy in three dimensions, or of a new kind, are not all known.",
    "host": "The host's accesses to pinned memory could not be watched. Common causes are "
    "io_uring, which uvloop sets up, MPI's copies between processes, Go, and Linux before 5.11.",
    "host_edges": "The host's accesses were not watched on some pages: at the edges of registered "
    "memory, beside a lock or a system call, in a signal's handler, or past 4,096 pending copies.",
    "host_indirect": "A kernel reached pinned memory that no argument points to, so the host's "
    "accesses were not watched while it ran.",
    "managed": "The host's accesses to managed memory are not watched.",
    "texture": "Accesses through textures and surfaces are not seen.",
    "other_process": "Memory or events are shared with another process, which is checked apart.",
    "device_launch": "Kernels and graphs that the GPU launches itself are not seen.",
}


def sentence_for(reason: str, sees_more: bool) -> str:
    return GAPS[reason] + NEWER * (reason in HELPED_BY_NEWER and not sees_more)
