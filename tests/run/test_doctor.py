import re

import pytest
from stand_ins import on_machine

from synclab.claims.verdicts import judge_all
from synclab.results.conditions import CONDITIONS, findings, warnings

SIGNS = [
    ("Driver", {"driver_cuda": "12.9", "runtime_cuda": "12.10"}),
    ("Launches", {"launches_block": "yes"}),
    ("Profiler", {"profiler": "yes"}),
    ("Other kernels", {"gpu_pause_us": "2100"}),
    ("Other kernels", {"gpu_round_trip_us": "2100"}),
    ("Other processes", {"gpu_free_mib": "40000"}),
    ("MPS", {"gpu_mps": "yes"}),
    ("MIG", {"gpu_name": "NVIDIA A100-SXM4-40GB MIG 1g.5gb"}),
    ("Display", {"gpu_watchdog": "yes"}),
    ("WSL2", {"os_kernel": "Linux 5.15.167.4-microsoft-standard-WSL2 x86_64"}),
    ("Cores", {"usable_cores": "1"}),
    ("CPU quota", {"cpu_quota_cores": "0.5"}),
    ("Host load", {"host_stolen_pct": "50"}),
    ("CPU accounting", {"cpu_clock_tick_us": "1e+04"}),
    ("GPU timer", {"gpu_timer_tick_ns": "1024"}),
    ("Memory", {"host_free_mib": "900"}),
    ("Memory", {"host_can_pin": "no"}),
    ("Memory", {"gpu_memory_mib": "2048", "gpu_free_mib": "700"}),
]


def test_each_condition_is_found_by_its_own_sign_and_reaches_the_report(h100):
    assert {check for check, _ in SIGNS} == {condition.check for condition in CONDITIONS}
    assert warnings(h100) == []
    lab = h100.lab("01_memcpy")
    quiet = lab.context
    for check, sign in SIGNS:
        lab.context = quiet | sign
        (found,) = findings(lab)
        assert found.check == check
        assert warnings(h100)[-1] == f"{found.cause} {found.advice} (01_memcpy)"


def test_the_labs_speak_for_the_pytorch_recipe(h100):
    h100.lab("09_adaptive_wait").context["host_stolen_pct"] = "50"
    assert [v.verdict for v in judge_all(h100) if v.claim.lab == "pytorch"] == ["inconclusive"]


@pytest.mark.parametrize(
    ("sign", "status", "line", "ending"),
    [
        ({"gpu_watchdog": "yes"}, 0, r"note +Display +The GPU has", "trustworthy results"),
        ({"cpu_quota_cores": "1"}, 1, r"PROBLEM +CPU quota +A CPU", "about time or CPU cost"),
    ],
)
def test_the_doctor_fails_only_for_what_spoils(synclab, programs, sign, status, line, ending):
    done = synclab("doctor", SYNCLAB_BIN=programs(on_machine(**sign)))
    assert done.returncode == status
    assert re.search(line, done.stdout)
    assert len(re.findall(r"^ok ", done.stdout, re.MULTILINE)) == len(CONDITIONS) - 1
    assert ending in done.stdout.splitlines()[-1]


@pytest.mark.usefixtures("toy")
def test_without_a_gpu_or_without_nvcc_the_doctor_says_what_is_missing(synclab, tmp_path):
    done = synclab("doctor", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 77
    assert done.stderr.startswith("synclab: no usable GPU: ")
    done = synclab("doctor", SYNCLAB_BIN=tmp_path)
    assert done.returncode == 77
    assert "That takes nvcc" in done.stderr
