"""The analysis, on recordings of real programs from an H200, without the text of their lines."""

from dataclasses import replace

import pytest

from synclab.profile.analysis.analyse import analyse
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
        pytest.param("trainer_launches", "launch_bound", "torch_compile=True", marks=long),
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


@long
@pytest.mark.parametrize(
    ("name", "file", "steps", "findings"),
    [
        ("jax_tuned", "jax_tuned.py", 30, []),
        ("cudnn_tuned", "cudnn_tuned.py", 8, ["launch_bound"]),
        ("triton_tuned", "triton_tuned.py", 100, []),
        ("inductor_tuned", "inductor_tuned.py", 60, []),
    ],
)
def test_a_brief_loop_after_a_long_tuning_is_the_step(profile_of, name, file, steps, findings):
    profile = profile_of(name)
    assert profile.step.site.startswith(file)
    assert profile.step.count == pytest.approx(steps, abs=1)
    assert [finding.kind for finding in profile.findings] == findings


@long
def test_a_tuning_with_no_loop_after_it_is_no_step(profile_of):
    assert profile_of("jax_tuned_once").step is None


@long
def test_a_step_that_was_not_traced_is_not_called_free_of_faults(profile_of):
    assert "Nothing in its use of the CPU is worth fixing" in said(profile_of("jax_tuned"))


@long
@pytest.mark.parametrize(
    ("name", "steps"),
    [("trainer_new_lengths", 40), ("cudnn_new_shapes", 10), ("jax_new_shapes", 8)],
)
def test_kernels_that_are_made_for_each_new_shape_are_the_first_finding(profile_of, name, steps):
    """Trainer's steps are followed by 12 of evaluation."""
    profile = profile_of(name)
    assert profile.step.count == pytest.approx(steps, abs=1)
    assert (profile.findings[0].kind, "shapes" in profile.findings[0].fix) == ("module_load", True)


@long
def test_what_an_epoch_does_once_does_not_make_it_the_step(profile_of):
    """DCGAN has three epochs of 16 steps. Each saves pictures and weights, and the first tunes."""
    assert profile_of("dcgan").step.count == 45
    assert profile_of("jax_mnist").step.site == "mnist_classifier.py:98"


@long
def test_a_batchs_two_uploads_are_one_step_and_a_later_compilation_is_no_finding(profile_of):
    """1,500 steps of training, and then an evaluation that compiles and tunes."""
    profile = profile_of("flax")
    assert profile.step.count == pytest.approx(1500, abs=20)
    assert [finding.kind for finding in profile.findings] == ["host_work", "small_waits"]


@long
@pytest.mark.parametrize(("name", "steps"), [("new_lengths_and_syncs", 40), ("triton_tuned", 100)])
def test_an_installed_programs_sync_is_told_from_a_tuners(recording, name, steps):
    """The places are changed to those that the program would have as a package."""
    installed = recording(name)
    for site in (s for p in installed.processes if p.cuda for s in p.cuda.sites if s.place.line):
        is_tritons = site.place.called.startswith("Autotuner")
        file = "triton/testing.py" if is_tritons else "program/train.py"
        called = "" if is_tritons else site.place.called
        site.place = replace(site.place, file=file, called=called, is_users=False)
    assert analyse(installed).step.count == pytest.approx(steps, abs=1)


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
