"""`--capture-range`, `--fail-on` and `--accept`, NVTX ranges and notebooks."""

import json
from dataclasses import replace

import pytest

from synclab.errors import BadInput
from synclab.profile.analysis.analyse import analyse
from synclab.profile.fail_on import kinds_in, verdict

FAILING = """
def step():
    cuda.stand_in_launch(10)
cuda.stand_in_init(); cuda.stand_in_fail(700)
step()
cuda.stand_in_synchronize()
"""


def test_only_the_first_capture_range_is_measured_and_nvtx_labels_it(cupti, profiled, script):
    text = """
    cuda.stand_in_push_range(b"before CUDA"); cuda.stand_in_init(); burn(b"main", 0.3)
    for step in range(60):
        if step in (10, 50): cuda.stand_in_profile(1)
        cuda.stand_in_push_range(b"step"); cuda.stand_in_registered_range(b"inner")
        cuda.stand_in_launch(200); cuda.stand_in_synchronize()
        cuda.stand_in_pop_range()
        if step == 39: cuda.stand_in_profile(0)
    sys.exit(7)
    """
    run = profiled(*script(text), flags=["--capture-range"], status=7)
    assert run.calls() == {"main.py:6": 30}
    assert run.profile.cpu_s < 0.2
    assert "in the capture range" in run.screen
    spans = [span for span in run.profile.timeline[0].spans if span.kind == "range"]
    assert {(span.label, span.lane[-1]) for span in spans} == {("step", "1"), ("inner", "2")}
    assert '"name": "inner"' in (run.folder / "trace.json").read_text()


def test_a_range_that_never_begins_is_told_and_what_was_not_checked_does_not_pass(profiled):
    run = profiled("true", flags=["--capture-range", "--fail-on", "small_waits"], status=2)
    assert "No call of cudaProfilerStart was seen" in run.screen
    assert "nothing was checked" in run.screen


@pytest.mark.parametrize(
    ("accepted", "end", "status"),
    [("main.py:4", "", 1), ("main.py:step # known", "", 0), ("", "sys.exit(7)", 7)],
)
def test_a_failed_kernel_fails_ci_unless_it_is_accepted_or_the_command_failed(
    cupti, profiled, script, tmp_path, accepted, end, status
):
    (tmp_path / "known").write_text(accepted)
    flags = ["--fail-on", "failed_kernel", "--accept", "known"]
    run = profiled(*script(FAILING + end), flags=flags, status=status)
    (finding,) = run.profile.accepted if status == 0 else run.profile.findings
    assert (finding.kind, finding.site) == ("failed_kernel", "main.py:3")
    assert "an illegal address. In all, 2 calls failed" in finding.cost
    assert ("--fail-on: failed_kernel at main.py:3" in run.screen) == (status == 1)
    assert ("1 finding accepted" in run.screen) == (status == 0)


@pytest.mark.parametrize(("hidden", "status"), [("pass", 0), ("read()", 1)])
def test_a_new_wait_in_the_steps_fails_ci_whatever_it_costs(
    cupti, profiled, script, tmp_path, hidden, status
):
    text = f"""
    def read(): cuda.stand_in_synchronize()
    cuda.stand_in_init(); read()
    for _ in range(20):
        cuda.stand_in_launch(1000); read()
        {hidden}
    read()
    """
    (tmp_path / "known").write_text("main.py:5")
    flags = ["--fail-on", "wait_in_step", "--accept", "known"]
    run = profiled(*script(text), flags=flags, status=status)
    assert [f.callers[0].site for f in run.profile.findings if f.kind == "wait_in_step"] == [
        "main.py:6"
    ] * status


def test_a_program_with_no_code_for_the_gpu_is_not_called_clean(cupti, profiled, script):
    run = profiled(*script("cuda.stand_in_init()\ncuda.stand_in_refuse_launch(209)"))
    assert run.profile.findings[0].site == "main.py:3"
    assert "the program has no code for this GPU" in run.screen


def test_only_the_named_kinds_fail_and_only_a_traced_step_passes(profile_of):
    profile = profile_of("faults_pytorch-small_waits-faulty")
    assert verdict(profile, kinds_in(["idle_wait, small_waits"]))[0] == 1
    assert verdict(profile, kinds_in(["idle_wait", "input_wait"])) == (0, "")
    assert verdict(replace(profile, step=None), {"idle_wait"})[0] == 2
    assert verdict(None, {"busy_thread"})[0] == 2
    with pytest.raises(BadInput, match="Did you mean small_waits"):
        kinds_in(["small-wait"])


def test_a_finding_of_several_lines_is_accepted_only_with_all_of_them(recording):
    frees = recording("faults-allocation_waits-faulty")
    first = analyse(frees).findings[0]
    assert first.also
    assert analyse(frees, lambda place: place.site == first.site).findings[0] == first
    assert analyse(frees, lambda place: place.site in (first.site, *first.also)).accepted == [first]


def test_a_notebook_is_asked_for_its_cells(cupti, profiled, script):
    text = """
    import linecache, types
    file, cell = "/tmp/ipykernel_7/123.py", "x = 1\\ncuda.stand_in_synchronize()  # é\\n"
    linecache.cache[file] = len(cell), None, cell.splitlines(True), file
    shell = types.SimpleNamespace(compile=types.SimpleNamespace(_filename_map={file: 5}))
    sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
    cuda.stand_in_init(); exec(compile(cell, file, "exec"))
    """
    run = profiled(*script(text))
    (site,) = json.loads((run.folder / "profile.json").read_text())["sites"]
    assert (site["site"], site["source"]) == ("In[5]:2", "cuda.stand_in_synchronize()  # é")
