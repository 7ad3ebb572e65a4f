"""A right program can use the rest of a watched page in every way: see watched_page.hpp."""

import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.corpus
HERE = Path(__file__).parent
WAYS = [
    way
    for source in sorted(HERE.glob("watched_page_*.cpp"))
    for way in re.findall(r"^WAY\((\w+)\)", source.read_text(), re.MULTILINE)
]
OPENS_FOR_A_WHILE = """by_getcwd by_ioctl by_fstat by_wait by_a_sleep by_mlock by_two_threads
    by_a_childs_arguments by_a_read_that_waits by_a_read_that_never_ends while_suspended
    in_an_interrupted_read in_a_restarted_read in_a_cancelled_read in_a_crash_handler
    in_a_handler_that_interrupts_malloc"""
ENDS_THE_WATCHING = """by_another_process by_kernels_aio by_io_uring by_mprotect in_a_sandbox
    with_gos_signal before_cuda_a_thread_of_the_c_librarys"""
NOT_SEEN = {way: ["host_edges"] for way in OPENS_FOR_A_WHILE.split()}
NOT_SEEN |= {way: ["host"] for way in ENDS_THE_WATCHING.split()}


@pytest.mark.parametrize("way", WAYS)
def test_it_ends_as_it_does_unwatched_and_what_was_opened_is_named(races, stand_in, way):
    command = [stand_in / "watched_page", way]
    plain = subprocess.run(command, timeout=90).returncode
    if plain == 77:
        pytest.skip(f"this kernel refuses {way}")
    ran = races(command=command)
    crashes = way.endswith("crashes")
    assert (plain, ran.status, ran.report["races"]) == (-11 * crashes, 139 * crashes, [])
    if not crashes:
        assert [gap["reason"] for gap in ran.report["not_seen"]] == NOT_SEEN.get(way, [])


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_with_a_sanitizer_of_its_own_is_checked(races, build_program, sanitizer):
    program = build_program(sanitizer, f"-fsanitize={sanitizer}", HERE / "scenarios.cpp")
    if subprocess.run([program, "refill"], capture_output=True, timeout=90).returncode:
        pytest.skip(f"the {sanitizer} sanitizer does not run here")
    racy, fixed = (races(command=[program, "refill", *more]) for more in ([], ["fixed"]))
    assert (len(racy.report["races"]), racy.report["status"]) == (1, 0), racy.screen
    assert (fixed.status, fixed.last_line[:5]) == (0, "Clean"), fixed.screen
