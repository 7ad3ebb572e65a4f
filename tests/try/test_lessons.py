"""Each kind of report leads to a passage that explains it."""

import re

import pytest

from synclab import paths

TABLE = (paths.GPULESS / "runtime/lessons.cpp").read_text()
ROWS = re.findall(r'\{"(\w+)", "(.*?)", \{"(\w+)", "(.+?)"\}\}', TABLE)
SOURCES = "".join(
    file.read_text() for file in paths.GPULESS.glob("*/*.[ch]pp") if file.name != "lessons.cpp"
)
# What a passage must speak of, if it is to explain a kind of report.
SUBJECTS = {
    "race": r"wait|order|edge",
    "unpromised_wait": r"promise",
    "use_after_free": r"cudaFreeAsync",
    "hang": r"never",
    "lost_output": r"printf",
    "unchecked_error": r"cudaGetLastError",
    "refused_call": r"__launch_bounds__",
    "broken_capture": r"invalidate",
    "escaped_capture": r"no stream",
    "stale_address": r"address",
    "wrong_timer": r"never recorded",
    "dead_frame": r"local variable",
    "call_in_host_function": r"CUDA call",
    "host_reads_device": r"cannot",
    "wrong_free": r"cudaFreeHost",
    "wrong_direction": r"direction",
    "out_of_bounds": r"beyond",
    "crash": r"__trap",
    "misaligned": r"alignment",
    "symbol_as_pointer": r"cudaGetSymbolAddress",
    "missing_barrier": r"__syncthreads",
    "missing_syncwarp": r"__syncwarp",
    "unpromised_lockstep": r"__syncwarp",
    "missing_atomic": r"atomicAdd",
    "missing_fence": r"__threadfence",
    "block_order": r"order",
    "divergent_barrier": r"__syncthreads",
    "unset_read": r"cudaMemset",
}
NO_FAULTS = {"checker", "unsupported", "slow"}


@pytest.mark.parametrize(("kind", "title", "lesson", "heading"), ROWS)
def test_a_passage_exists_and_speaks_of_its_fault(kind, title, lesson, heading):
    page = f"labs/{lesson}/README.md" if lesson[0].isdigit() else f"docs/{lesson}.md"
    passage = re.search(
        rf"(?ms)^#+ {heading}\n(.*?)(?=^#+ |\Z)", (paths.ROOT / page).read_text(encoding="utf-8")
    )
    assert passage
    assert re.search(SUBJECTS[kind], passage[1])
    assert title in SOURCES


def test_every_kind_of_report_has_a_passage():
    made = r'(?:Severity::\w+,|fault_of_call\(|\bfault\(|\.kind =)\s*"([a-z_]+)"'
    kinds = set(re.findall(made, SOURCES))
    assert {"race", "hang", "wrong_free", "unchecked_error"} <= kinds
    assert kinds - NO_FAULTS <= {row[0] for row in ROWS}
