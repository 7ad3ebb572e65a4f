"""A claim whose interval spans its threshold is measured again. The values here are made up."""

import json

import pytest

from synclab.claims import judge_all
from synclab.results import load_run

LAB, CASE = "05_launch_overhead", "blocks/blocks:16"
CLOSE, FAR, SAME = [0.8, 0.9, 1.1, 1.2, 1.3], [2.0] * 5, [1.0] * 5


def blocks_take(factors, **context):
    """Claim D7 is that 16 blocks take within 10% of the time of one."""

    def change(document):
        document["context"] |= context
        for row in document["benchmarks"]:
            if row["name"].startswith("blocks/"):
                factor = factors[row["repetition_index"]] if row["name"] == CASE else 1
                row["total_us"] = 10_000 * factor

    return change


@pytest.fixture
def measure(synclab, programs, small_run, tmp_path):
    def run(first, second, *flags):
        small_run("first", change=first)
        small_run("second", change=second)
        script = f"""for flag; do out=${{flag#--benchmark_out=}}; done
        echo "$*" >> {tmp_path}/calls
        case "$*" in *filter*) from=second;; *) from=first;; esac
        cp {tmp_path}/$from/*[nv] "$(dirname "$out")" """
        done = synclab(
            "run", 5, "--no-report", "--out", "run", *flags, SYNCLAB_BIN=programs(script)
        )
        assert done.returncode == 0, done.stderr
        (verdict,) = (v for v in judge_all(load_run(tmp_path / "run")) if v.claim.id == "D7")
        return verdict, (tmp_path / "calls").read_text().splitlines()

    return run


def test_only_its_cases_are_measured_again_and_they_alone_decide(measure, tmp_path):
    verdict, (_, again) = measure(blocks_take(CLOSE), blocks_take(FAR))
    assert "--benchmark_filter=^(conditions|blocks/blocks:1|blocks/blocks:16)/iterations " in again
    assert "--thorough" in again
    assert verdict.verdict == "fails"
    assert verdict.figures[0].values == (20_000,) * 5
    assert "second, longer measurement" in verdict.why
    kept = json.loads((tmp_path / f"run/{LAB}.json").read_text())
    assert kept == json.loads((tmp_path / f"first/{LAB}.json").read_text())


def test_it_is_measured_again_only_once(measure):
    verdict, calls = measure(blocks_take(CLOSE), blocks_take(CLOSE))
    assert verdict.verdict == "inconclusive"
    assert len(calls) == 2


def test_a_second_measurement_that_was_spoiled_decides_nothing(measure):
    verdict, _ = measure(blocks_take(CLOSE), blocks_take(FAR, gpu_pause_us="2100"))
    assert verdict.verdict == "inconclusive"
    assert "The GPU was shared" in verdict.why


@pytest.mark.parametrize(
    ("first", "flags", "due"),
    [
        (blocks_take(SAME), [], "holds"),
        (blocks_take(CLOSE), ["--quick"], "inconclusive"),
        (blocks_take(CLOSE, gpu_pause_us="2100"), [], "inconclusive"),
    ],
    ids=["decided", "quick", "spoiled"],
)
def test_nothing_else_is(measure, first, flags, due):
    verdict, calls = measure(first, blocks_take(FAR), *flags)
    assert verdict.verdict == due
    assert len(calls) == 1
