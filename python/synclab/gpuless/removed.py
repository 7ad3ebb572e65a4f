"""What older courses use and newer versions of CUDA lack, and what to write in its place."""

import re

ATTRIBUTES = {
    "clockRate": "ClockRate",
    "memoryClockRate": "MemoryClockRate",
    "computeMode": "ComputeMode",
    "kernelExecTimeoutEnabled": "KernelExecTimeout",
    "singleToDoublePrecisionPerfRatio": "SingleToDoublePrecisionPerfRatio",
}
FIELDS = {
    **{old: f"cudaDeviceGetAttribute with cudaDevAttr{new}" for old, new in ATTRIBUTES.items()},
    "deviceOverlap": "asyncEngineCount",
    "maxTexture1DLinear": "cudaDeviceGetTexture1DLinearMaxWidth",
    "cooperativeMultiDeviceLaunch": "cooperativeLaunch, with a launch on each device",
}
ON_EACH_DEVICE = "cudaLaunchCooperativeKernel on each device"
RENAMED = ("Synchronize", "GetLimit", "SetLimit", "GetCacheConfig", "SetCacheConfig")
REMOVED_IN_13 = {
    **{f"cudaThread{name}": f"cudaDevice{name}" for name in RENAMED},
    "cudaThreadExit": "cudaDeviceReset",
    "cudaSetDoubleForDevice": "the double as it is",
    "cudaSetDoubleForHost": "the double as it is",
    "cudaLaunchCooperativeKernelMultiDevice": ON_EACH_DEVICE,
    "cudaLaunchParams": ON_EACH_DEVICE,
    "cudaCooperativeLaunchMultiDeviceNoP(?:re|ost)Sync": ON_EACH_DEVICE,
    "cudaCGScopeMultiGrid": ON_EACH_DEVICE,
    "cudaDevAttrCooperativeMultiDeviceLaunch": "cudaDevAttrCooperativeLaunch",
    "cudaDevAttrMaxTimelineSemaphoreInteropSupported": "the name without Max",
    r"nvToolsExt\w*\.h": "the header of that name in nvtx3/",
    r"cuda\w+_v\d": "the name without its version",
    r"(?:cuda_(?:surface|texture)_types|(?:surface|texture_fetch)_functions)\.h": "cuda_runtime.h",
}
REMOVED_IN_12 = {
    r"cuda(?:Bind|Unbind)(?:Texture|Surface)\w*|texture|surface": "a texture or surface object",
}
EDGE_DATA = "it takes a pointer to edge data, which may be nullptr, after the nodes"
LOCATION = "it takes a cudaMemLocation, such as {cudaMemLocationTypeDevice, device}, for the device"
CHANGED_IN_13 = {
    "cudaMemPrefetchAsync": f"{LOCATION}, and then 0 for its flags",
    "cudaMemAdvise": LOCATION,
    "cudaMemcpy(?:3D)?BatchAsync": "it takes no index of the failed copy",
    "cudaGraph(?:AddNode|GetEdges|(?:Add|Remove)Dependencies|NodeGetDependen\\w+)": EDGE_DATA,
    "cudaStream(?:GetCaptureInfo|UpdateCaptureDependencies)": EDGE_DATA,
}
UNKNOWN = r"undefined|not declared|No such file|not a template|does not name|incomplete"
MISMATCH = r"no suitable|no instance|no matching|too few|too many|incompatible|convert|conversion"


def notes_on(error: str, quoted: str) -> list[str]:
    """`quoted` is the line of source that the compiler shows under the error."""
    notes = []
    for old, new in FIELDS.items():
        if "cudaDeviceProp" in error and re.search(rf"\b{old}\b", error):
            notes.append(f"CUDA 13 removed cudaDeviceProp::{old}. Use {new}.")
    for version, names in ((13, REMOVED_IN_13), (12, REMOVED_IN_12)):
        for old, new in names.items():
            found = re.search(rf"""[ '"]({old})[ '":]""", re.sub(r"; did you mean.*", "", error))
            if found and re.search(UNKNOWN, error):
                notes.append(f"CUDA {version} removed {found[1]}. Use {new}.")
    for name, change in CHANGED_IN_13.items():
        if (found := re.search(rf"\b({name})\b", error + quoted)) and re.search(MISMATCH, error):
            notes.append(f"CUDA 13 changed {found[1]}: {change}.")
    if found := re.search(r"""['"](__(?:shfl(?:_up|_down|_xor)?|any|all|ballot))['"]""", error):
        notes.append(
            f"GPUs since Volta have no {found[1]}. Use {found[1]}_sync, with a mask of lanes."
        )
    return notes


def with_successors(errors: str) -> str:
    """The output of nvcc or g++, and after it a note for each error that a newer CUDA explains."""
    notes: dict[str, str] = {}
    for found in re.finditer(r"(?m)^(.+?:\d+)(?::\d+)?: (?:fatal )?error:(.*)(?=(\n.*|))", errors):
        for note in notes_on(found[2], found[3]):
            notes.setdefault(note, f"{found[1]}: {note}")
    return "\n".join([errors, *notes.values()])
