"""The analysis, on recordings of real programs from an H200, without the text of their lines."""

import pytest

from synclab.profile.showing import screen

long = pytest.mark.corpus


def said(profile):
    return " ".join(" ".join(screen.lines(profile)).split())


@pytest.mark.parametrize(
    ("name", "kind", "fix"),
    [
        ("srad", "unpinned_copy", "cudaHostRegister"),
        ("jacobi_sample", "small_waits", "WHILE node"),
        ("trainer", "no_overlap", "logging_nan_inf_filter=False"),
        ("server", "launch_bound", "torch.cuda.graph"),
        ("illegal_address", "failed_kernel", "compute-sanitizer"),
        ("too_many_threads", "failed_kernel", "cudaGetLastError"),
        ("no_code_for_the_gpu", "failed_kernel", "cudaGetLastError"),
        pytest.param("imagenet", "input_wait", "num_workers", marks=long),
        pytest.param("nanogpt_compiled", "host_work", "a step ahead", marks=long),
        pytest.param("jax_mnist", "host_work", "jax.lax.scan", marks=long),
        pytest.param("timm", "spinning_wait", "synclab exec", marks=long),
    ],
)
def test_the_first_finding_and_its_fix_are_the_programs_own(profile_of, name, kind, fix):
    first = profile_of(name).findings[0]
    assert first.kind == kind
    assert fix in first.fix


@long
@pytest.mark.parametrize("name", ["nanogpt_25_steps", "nanogpt_compiled", "jax_mnist", "timm"])
def test_lazy_loads_compilers_and_autotuners_are_start_up(profile_of, name):
    profile = profile_of(name)
    once = {"module_load", "allocation_waits", "busy_thread", "thread_pool", "brief_tasks"}
    assert not once & {finding.kind for finding in profile.findings}
    assert profile.cpu_parts_s["start_up"] > profile.cpu_s / 2


def test_trainers_finding_shows_the_librarys_line_and_the_steps_other_waits(profile_of):
    text = said(profile_of("trainer"))
    assert "Trainer._run_epoch (transformers/trainer.py:" in text
    assert "also remove the waits at accelerate/" in text
    assert "upper bound" not in text


def test_a_server_is_told_that_its_sleep_needs_no_fix(profile_of):
    text = said(profile_of("server"))
    assert "If it waits for requests, nothing there needs fixing" in text
    assert "next work" not in text


def test_a_capture_range_has_just_its_steps_with_a_helpers_waits_by_caller(profile_of):
    """Each of 20 steps calls the helper once from line 8, and 40 times from line 9."""
    profile = profile_of("capture_range")
    waits = {
        site.callers[0]: site.calls
        for site in profile.sites
        if site.line == 3 and site.does == "wait"
    }
    assert waits == {"ranged.py:8": 2 * 20, "ranged.py:9": 2 * 20 * 40}  # A copy, and its wait.
    assert "product" in [span.label for span in profile.timeline[0].spans]
