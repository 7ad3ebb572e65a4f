"""Stream captures, which hide their thread's launches and keep a window as it is."""

import textwrap

import pytest

pytestmark = pytest.mark.usefixtures("cupti")
PRELUDE = """
OK, INVALID_VALUE, NOT_CAPTURING, INVALIDATED, UNMATCHED, WRONG_THREAD = 0, 1, 401, 901, 903, 908
def begin(stream, result=OK): cuda.stand_in_begin_capture(stream, result)
def end(stream, result=OK): cuda.stand_in_end_capture(stream, result)
def elsewhere(call): (thread := threading.Thread(target=call)).start(); thread.join()
cuda.stand_in_init()
"""
# What is done, and whether this thread is then in a capture. One follows the other.
STEPS = [
    ("begin(8, INVALID_VALUE)", False),
    ("end(8, NOT_CAPTURING)", False),
    ("begin(8)", True),
    ("end(16, NOT_CAPTURING)", True),
    ("end(24, UNMATCHED)", True),
    ("elsewhere(lambda: end(8, WRONG_THREAD))", True),
    ("end(8, INVALIDATED)", False),
    ("begin(8); elsewhere(lambda: end(8))", False),
    ("elsewhere(lambda: begin(8))", False),
    ("begin(16); end(8)", True),
    ("begin(8); end(16)", True),
    ("cuda.stand_in_destroy_stream(8)", False),
    ("begin(8); elsewhere(lambda: end(8, WRONG_THREAD)); begin(8); end(8)", False),
    ("begin(8); cuda.stand_in_synchronize_stream(8)", False),
    ("begin(0); elsewhere(lambda: (begin(0), end(0)))", True),
    ("end(2)", False),
    ("[(begin(8 * n), end(8 * n)) for n in range(1, 1000)]; begin(8)", True),
]


def test_a_launch_is_left_out_just_while_its_threads_capture_is_open(profiled, script):
    launch = "cuda.stand_in_load_at_next_launch(); cuda.stand_in_launch(0)"
    run = profiled(*script(PRELUDE + "".join(f"{step}; {launch}\n" for step, _ in STEPS)))
    counted = {site.line for site in run.profile.sites if site.does == "load"}
    first = PRELUDE.count("\n") + 1
    assert [(step, n not in counted) for n, (step, _) in enumerate(STEPS, first)] == STEPS


def test_a_full_window_stays_open_until_the_capture_after_a_stray_end_is_over(profiled, script):
    text = """
    end(16, NOT_CAPTURING); begin(8); end(16, NOT_CAPTURING)
    for _ in range(4000):
        cuda.stand_in_free()
    time.sleep(0.2)  # The profiler gets ten chances to close the window.
    print(cuda.stand_in_is_tracing())
    elsewhere(lambda: end(8))
    until(lambda: not cuda.stand_in_is_tracing())
    """
    assert profiled(*script(PRELUDE + textwrap.dedent(text))).stdout == "1\n"
