"""A fix, spelt in the program's own framework."""

import re
from typing import Literal

from synclab.profile.analysis.kinds import KINDS, KindName
from synclab.stacks.frames import Place

Topic = KindName | Literal["upload"]  # That is a wait for a copy to the GPU.

NEEDED = "If each result is needed at once, only less work for each helps"
LATER = "Keep the value on the GPU, and read it once in many steps"
UPLOAD = "Copy with cudaMemcpyAsync from pinned memory, and do not wait for it."
IN_PYTHON: dict[Topic, str] = {
    "spinning_wait": "Run it under synclab exec.",
    "small_waits": f"{LATER}. {NEEDED}: a CUDA graph, or a larger batch (lesson 12).",
    "no_overlap": f"{LATER}, or after the next work is queued. {NEEDED} (lesson 12).",
    "launch_bound": "Capture the step in a CUDA graph, or give each kernel more work.",
    "upload": "Copy from pinned memory, and do not wait for it.",
}
PINNED_TENSOR = (
    "Pin the tensor once, with pin_memory() or DataLoader(pin_memory=True), and copy it with "
    "non_blocking=True."
)
PINNED_ARRAY = (
    "Make the host's array once with cupyx.empty_pinned, and copy with set() or get(out=)."
)
ON_DEVICE = "Put the data on the GPU once with jax.device_put, or the next batch a step ahead."
BY_FRAMEWORK: dict[str, dict[Topic, str]] = {
    "PyTorch": {
        "small_waits": f"{LATER}: add up loss.detach(), and use torch.where for an if. {NEEDED}: "
        "torch.cuda.graph, or a larger batch (lesson 12).",
        "no_overlap": f"{LATER}: add up loss.detach(), and call .item() only to log. {NEEDED} "
        "(lesson 12).",
        "upload": f"{PINNED_TENSOR} Make a constant on the GPU once, before the loop.",
        "pageable_copy": PINNED_TENSOR,
        "unpinned_copy": PINNED_TENSOR,
        "spinning_event": "Create the event with torch.cuda.Event(blocking=True).",
        "allocation_waits": "Leave the memory in its pool: no empty_cache() in the loop. If the "
        "sizes vary, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
        "launch_bound": "Capture the step in a CUDA graph, with torch.cuda.graph or "
        'torch.compile(mode="reduce-overhead"), or use a larger batch.',
        "module_load": "Each new shape can need new kernels: pad to a few fixed shapes, and with "
        "many, leave cudnn.benchmark off. For torch.compile, TORCH_LOGS=recompiles says why.",
        "default_stream": "Give this work a torch.cuda.Stream of its own.",
        "input_wait": "Give the DataLoader more num_workers, with pin_memory=True and "
        "persistent_workers=True. With no cores to spare, prepare the data once, or on the GPU.",
    },
    "CuPy": {
        "small_waits": f"{LATER}: test for the end only every so often, and use cupy.where for an "
        f"if. {NEEDED}: cupy.fuse, or a graph (lesson 12).",
        "upload": PINNED_ARRAY,
        "pageable_copy": PINNED_ARRAY,
        "unpinned_copy": PINNED_ARRAY,
        "spinning_event": "Create the event with cupy.cuda.Event(block=True).",
        "allocation_waits": "Leave the memory in its pool: no free_all_blocks() in the loop.",
        "launch_bound": "Join the operations with cupy.fuse or an ElementwiseKernel, or capture "
        "the step with Stream.begin_capture.",
        "default_stream": "Create the other streams with cupy.cuda.Stream(non_blocking=True).",
    },
    "JAX": {
        "upload": ON_DEVICE,
        "pageable_copy": ON_DEVICE,
        "launch_bound": "Put the whole step under one jax.jit, and many steps in a jax.lax.scan.",
        "host_work": f"Jit more of the step, and put many steps in a jax.lax.scan. {ON_DEVICE}",
        "module_load": "It compiles again and again: keep the shapes fixed. JAX_LOG_COMPILES=1 "
        "says what.",
    },
}
# Where a library makes the call, the fix is one of its settings. Each is matched against the
# library's frames, as "file function source".
WAITS: tuple[Topic, ...] = ("small_waits", "no_overlap")
COPIES: tuple[Topic, ...] = ("upload", "pageable_copy")
BY_LIBRARY: list[tuple[tuple[Topic, ...], str, str]] = [
    (
        WAITS,
        r"transformers/trainer.* torch\.is(nan|inf)",
        "Set logging_nan_inf_filter=False in TrainingArguments.",
    ),
    (WAITS, r"transformers/trainer.*_maybe_log", "Raise logging_steps in TrainingArguments."),
    (
        COPIES,
        r"accelerate/data_loader",
        "Set non_blocking=True, in TrainingArguments' accelerator_config or in "
        "Accelerate's DataLoaderConfiguration.",
    ),
    (
        ("input_wait",),
        r"transformers/trainer",
        "Raise dataloader_num_workers in TrainingArguments, or prepare the data once.",
    ),
    (
        ("launch_bound",),
        r"transformers/trainer",
        'Set torch_compile=True and torch_compile_mode="reduce-overhead" in TrainingArguments, '
        "or use a larger batch.",
    ),
    (
        (*WAITS, "launch_bound"),
        r"transformers/generation",
        "Each token is needed at once. Use a larger batch, or "
        'cache_implementation="static", which compiles the step.',
    ),
    (
        WAITS,
        r"lightning.*(progress|logger_connector)",
        "Log less often: raise log_every_n_steps and "
        "the progress bar's refresh_rate, or leave out prog_bar=True.",
    ),
    (
        WAITS,
        r"torch/amp/grad_scaler",
        "Give the optimizer fused=True, or use bfloat16, which needs no GradScaler.",
    ),
    (
        ("allocation_waits",),
        r"^(thrust|cub)::",
        "Give Thrust a caching allocator, as in thrust::cuda::par(allocator), "
        "and keep vectors outside the loop.",
    ),
    (
        WAITS,
        r"^thrust::",
        "Use thrust::cuda::par_nosync, or CUB, which leaves its result on the GPU.",
    ),
    (
        WAITS,
        r"^cublas",
        "Leave the result on the GPU with CUBLAS_POINTER_MODE_DEVICE, "
        "and test it only every so often.",
    ),
]


def fix_for(topic: Topic, place: Place, frameworks: list[str]) -> str:
    frames = [place.beneath, *(f"{f.file} {f.function} {f.source}" for f in (place, *place.inside))]
    for topics, pattern, fix in BY_LIBRARY:
        if topic in topics and any(re.search(pattern, frame) for frame in frames):
            return fix
    # A program may load several, and then the one that made the call decides.
    packages = {frame.file.partition("/")[0] for frame in place.inside}
    names = {"torch": "PyTorch", "cupy": "CuPy", "jax": "JAX"}
    known = [name for key, name in names.items() if key in packages]
    known += [name for name in names.values() if name in frameworks]
    is_python = bool(known) or place.file.endswith((".py", ">", "]"))
    spelt = (IN_PYTHON if is_python else {}) | (BY_FRAMEWORK[known[0]] if known else {})
    return spelt.get(topic) or (UPLOAD if topic == "upload" else KINDS[topic].fix)
