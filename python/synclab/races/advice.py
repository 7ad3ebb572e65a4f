"""The wait that is missing, in the program's own language, and the passage that explains it."""

import re
from typing import NamedTuple

from synclab.races.model import Access

DEFAULT_STREAM = "the default stream"

# {first} and {second} are the two lines' streams.
STREAM_WAIT = {
    "torch": "Make {second} wait for {first} between the two lines: later.wait_stream(earlier).",
    "cupy": "Make {second} wait for {first} between the two lines: "
    "later.wait_event(earlier.record()).",
    "": "Make {second} wait for {first}: cudaEventRecord in {first} after the first line, and "
    "cudaStreamWaitEvent in {second} before the second.",
}
POOL_REUSE = {
    "torch": "If the second line makes a new tensor, the allocator has reused the first line's: "
    "call tensor.record_stream(stream) with {first}, before that tensor is dropped.",
    "cupy": "If the second line makes a new array, the pool has reused the first line's: keep that "
    "array until {first} has been waited for.",
}
HOST_WAIT = {
    "torch": "Make the host wait for {first} between the two lines: event = stream.record_event() "
    "after the first, and event.synchronize() before the second.",
    "cupy": "Make the host wait for {first} between the two lines: event = stream.record() after "
    "the first, and event.synchronize() before the second.",
    "": "Make the host wait for {first} between the two lines: cudaStreamSynchronize, or "
    "cudaEventSynchronize on an event that follows the first.",
}
IN_GRAPH = " They are branches of one graph, so put the wait in its capture, or add an edge."
AFTER_FREE = " The memory goes back to its pool in the stream that frees it."
BEFORE_ALLOCATION = " The memory exists only from its turn in the stream that allocates it."
MAKES_TENSOR = re.compile(r"[\w.\[\], ]+ = (?!.*\bout=)")


class Advice(NamedTuple):
    fix: str
    lesson: str
    heading: str


POOLS = ("11_stream_order", "A pool reuses memory in one stream's order")


def advice_for(first: Access, second: Access, framework: str, in_one_graph: bool) -> Advice:
    def spelt(ways: dict[str, str]) -> str:
        way = ways.get(framework, ways.get("", ""))
        if in_one_graph:
            return way.format(first="the first branch", second="the second branch")
        return way.format(first=first.stream, second=second.stream)

    if "host" in (first.kind, second.kind):
        return Advice(spelt(HOST_WAIT), "06_hidden_syncs", "Missing waits")
    wait = spelt(STREAM_WAIT)
    if in_one_graph:
        return Advice(wait + IN_GRAPH, "05_launch_overhead", "Order within a graph")
    if "allocation" in (first.kind, second.kind):
        return Advice(wait + (BEFORE_ALLOCATION if first.use == "allocate" else AFTER_FREE), *POOLS)
    # Only addresses are known, so a block that is given out again looks like a tensor that is kept.
    reuse = spelt(POOL_REUSE) * (second.use != "read")
    if reuse and MAKES_TENSOR.match(second.source):
        return Advice(f"{reuse} Otherwise, m{wait[1:]}", *POOLS)
    fix = f"{wait} {reuse}".strip()
    if not framework and DEFAULT_STREAM in (first.stream, second.stream):
        return Advice(fix, "11_stream_order", "The default stream's order is easily lost")
    return Advice(fix, "11_stream_order", "An event marks a place in a stream")
