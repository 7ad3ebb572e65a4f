"""What becomes of a GPU that works only outside the sandbox. The probe's results are made up."""

import pytest

from synclab.cli.options import Runtime, choose_runtime
from synclab.course.judging.policy import Policy
from synclab.errors import NoGpu
from synclab.toolchain import gpu
from synclab.toolchain.limits import Ended
from synclab.toolchain.sandbox import LANDLOCK, Sandbox

CONFINED = Policy(Sandbox(LANDLOCK))
NO_POOL = "cudaMallocAsync() fails"


@pytest.fixture
def probes(monkeypatch):
    ends = {False: Ended(0, "", NO_POOL)}
    monkeypatch.setattr(gpu, "run_probe", lambda tools, sandbox: ends[sandbox.confines])
    return ends


@pytest.fixture(params=[(77, "OS call failed"), (0, "cudaMallocHost() fails")])
def cause(request, probes):
    status, text = request.param
    probes[True] = Ended(status, "", text)
    return f"not in the sandbox, Landlock with seccomp: {text}"


def test_a_call_that_fails_outside_too_is_not_blamed_on_the_sandbox(probes):
    probes[True] = Ended(0, "", NO_POOL)
    assert choose_runtime(Runtime.gpu, CONFINED, None, own_code=True) == ("gpu", CONFINED)


@pytest.mark.parametrize("wanted", [Runtime.auto, Runtime.gpu])
def test_a_learners_own_code_still_runs_on_the_gpu(cause, capsys, wanted):
    runtime, policy = choose_runtime(wanted, CONFINED, None, own_code=True)
    assert runtime == "gpu"
    assert not policy.sandbox.confines
    assert cause in capsys.readouterr().out


def test_others_code_stays_confined_and_the_fallback_is_explained(cause, capsys):
    assert choose_runtime(Runtime.auto, CONFINED, None, own_code=False) == ("gpu-less", CONFINED)
    said = capsys.readouterr().out
    assert cause in said
    assert "SYNCLAB_SANDBOX=none" in said


def test_grading_on_the_gpu_is_refused_with_what_to_do(cause):
    policy = Policy(CONFINED.sandbox, for_students=True)
    with pytest.raises(NoGpu, match=r"SYNCLAB_SANDBOX=bubblewrap.*--no-sandbox") as refusal:
        choose_runtime(Runtime.gpu, policy, None, own_code=False)
    assert cause in str(refusal.value)
