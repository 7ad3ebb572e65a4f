"""The profiler's library in real processes, with a stand-in for CUPTI."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from stand_ins import wait_for

from synclab.paths import ROOT

pytestmark = pytest.mark.usefixtures("cupti")
LOOP = """
cuda.stand_in_init()
for _ in range(100):
    cuda.stand_in_launch(200)
    cuda.stand_in_synchronize()
"""
ENDLESS_WAIT = """
cuda.stand_in_init(); cuda.stand_in_spin(); cuda.stand_in_launch(1_000_000_000)
cuda.stand_in_synchronize()
"""


def python(version):
    found = [
        shutil.which(f"python{version}"),
        *Path.home().glob(f".pyenv/*/{version}.*/bin/python"),
    ]
    for program in filter(None, found):
        if subprocess.run([program, "-c", "import ctypes"], capture_output=True).returncode == 0:
            return program
    pytest.skip(f"there is no Python {version}")


def test_a_native_site_is_the_users_line_and_every_threads_waits_count(profiled, cupti):
    source = ROOT / "tests/profile/program.cpp"
    line = next(n for n, text in enumerate(source.read_text().split("\n"), 1) if "WAITS" in text)
    run = profiled(cupti, 3)
    assert {os.path.normpath(s): n for s, n in run.calls().items()} == {f"{source}:{line}": 300}
    assert sum("waiting" in thread.parts for thread in run.profile.threads) == 3
    assert any(span.label == "relax" for span in run.profile.timeline[0].spans)


@pytest.mark.parametrize(("how", "site"), [("-g", "solve (bare+0x"), ("-s", "bare+0x")])
def test_with_no_debug_information_a_site_is_a_function_or_an_offset(
    profiled, cupti, tmp_path, how, site
):
    subprocess.run(["strip", how, cupti, "-o", tmp_path / "bare"], check=True, timeout=60)
    run = profiled("./bare", 1)
    assert [name[: len(site)] for name in run.calls()] == [site]
    assert "Compile with -g" in run.screen


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"])
def test_a_python_site_is_the_innermost_line_outside_packages(profiled, script, tmp_path, version):
    (tmp_path / "site-packages").mkdir()
    library = """
    def decorated(function):
        return lambda *args, **kwargs: function(*args, **kwargs)
    class Tensor:
        @decorated
        def __init__(self, depth):
            self.item(depth)
        def item(self, depth):
            return list(map(self.item, [depth - 1])) if depth else cuda.stand_in_synchronize()
    """
    script(library, "site-packages/library.py")
    text = """
    sys.path.insert(0, os.path.abspath("site-packages")); from library import Tensor
    cuda.stand_in_init()
    def steps():
        for _ in range(7):
            yield Tensor(20)
    for _ in steps():
        cuda.stand_in_synchronize(); cuda.stand_in_synchronize()
    cuda.stand_in_launch(0); end = time.thread_time() + 0.3
    while time.thread_time() < end: pass
    """
    name = script(text, "größe 😀.py")[1]
    run = profiled(python(version), name)
    assert run.calls() == {f"{name}:6": 7, f"{name}:8": 14}
    (site,) = (site for site in run.profile.sites if site.line == 6)
    assert site.function == "steps"
    assert site.source == "yield Tensor(20)"
    assert site.beneath.endswith("item (library.py:9)")
    assert site.called.endswith("__init__ (library.py:7)")
    assert site.callers == [f"{name}:7"]
    (process,) = run.recording.processes
    assert f"{name}:10" in [stack.place.site for stack in process.stacks]


def test_a_helpers_waits_are_split_by_its_callers_and_queries_are_no_waits(profiled, script):
    text = """
    def read():
        cuda.stand_in_query(); cuda.stand_in_synchronize()
    def decorated(function):
        return lambda *args, **kwargs: function(*args, **kwargs)
    cuda.stand_in_init(); read = decorated(read)
    for _ in range(10):
        cuda.stand_in_launch(200); read()
        for _ in range(40): read()
    """
    sites = [site for site in profiled(*script(text)).profile.sites if site.does == "wait"]
    assert {(site.site, *site.callers): site.calls for site in sites} == {
        ("main.py:3", "main.py:8"): 10,
        ("main.py:3", "main.py:9"): 400,
    }


def test_a_gpu_that_waits_for_a_loader_names_the_line_that_asks_and_the_workers(
    profiled, script, tmp_path
):
    (tmp_path / "site-packages/torch/utils/data").mkdir(parents=True)
    loader = """
    def batches(prepare):
        read, write = os.pipe()
        if not os.fork():
            os.close(read); signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            while True: os.write(write, prepare())
        while True: yield os.read(read, 1)
    """
    script(loader, "site-packages/torch/utils/data/dataloader.py")
    text = """
    sys.path.insert(0, os.path.abspath("site-packages/torch/utils/data")); import dataloader
    def prepare():
        return bytes([sum(range(500_000)) % 2])
    cuda.stand_in_init()
    for _ in dataloader.batches(prepare):
        cuda.stand_in_launch(100); cuda.stand_in_synchronize()
        if "mostly at main.py:4" in profile_text(): break
    """
    first, *others = profiled(*script(text)).profile.findings
    assert (first.kind, first.site) == ("input_wait", "main.py:6")
    assert "busy_thread" not in [finding.kind for finding in others]


def test_another_python_gets_native_sites(profiled, script):
    run = profiled(python("3.9"), script(LOOP)[1])
    assert sum(run.calls().values()) == 100
    assert "main.py:5" not in run.calls()
    assert "Python 3.9 cannot be read" in run.screen


def test_copies_frees_polls_and_loads_have_their_lines_and_a_capture_counts_for_nothing(
    profiled, script
):
    text = """
    cuda.stand_in_init()
    for step in range(30):
        cuda.stand_in_copy(8 << 20)
        cuda.stand_in_launch(3000)
        while cuda.stand_in_query(): pass
        cuda.stand_in_free()
        cuda.stand_in_load_at_next_launch(); cuda.stand_in_launch(0)
        cuda.stand_in_begin_capture(8, 0); cuda.stand_in_launch(0); cuda.stand_in_end_capture(8, 0)
    """
    run = profiled(*script(text))
    assert run.calls()["main.py:4"] == 30
    assert list(run.calls("polling")) == ["main.py:6"]
    assert run.calls("memory") == {"main.py:7": 30}
    assert run.calls("load") == {"main.py:8": 30}
    assert "main.py:9" not in [site.site for site in run.profile.sites]


def test_workers_are_added_up_and_a_child_forked_later_is_left_alone(profiled, script):
    text = """
    first = os.fork()
    cuda.stand_in_init()
    for _ in range(50):
        cuda.stand_in_launch(200); cuda.stand_in_synchronize()
    if not (second := os.fork()):
        cuda.stand_in_synchronize()
        sys.exit()
    assert [os.waitpid(pid, 0)[1] for pid in (first, second) if pid] in ([0], [0, 0])
    """
    assert profiled(*script(text)).calls() == {"main.py:5": 100}


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
def test_a_crash_loses_nothing(profiled, script, number):
    end = (
        f"import resource as r; r.setrlimit(r.RLIMIT_CORE, (0, 0)); os.kill(os.getpid(), {number})"
    )
    assert profiled(*script(LOOP + end), status=128 + number).calls() == {"main.py:5": 100}


def test_a_wait_that_never_ends_is_counted(profiled, script):
    end = "until(lambda: 'spinning_wait' in profile_text()), signal.raise_signal(signal.SIGKILL)"
    text = f"threading.Thread(target=lambda: ({end})).start()" + ENDLESS_WAIT
    run = profiled(*script(text), status=128 + signal.SIGKILL)
    assert run.calls() == {"main.py:4": 1}
    assert ("spinning_wait", "main.py:4") in [(f.kind, f.site) for f in run.profile.findings]
    assert run.profile.sites[0].wall_s >= run.profile.sites[0].cpu_s > 0


def test_killing_synclab_itself_leaves_a_profile(synclab, script, tmp_path):
    # One long wait, since on a busy machine a loop of short ones leaves the GPU idle.
    text = ENDLESS_WAIT
    command = [sys.executable, "-m", "synclab", "profile", "--out", "out", *script(text)]
    file = tmp_path / "out/profile.json"
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as process:
        try:
            wait_for(lambda: file.exists() and "spinning_wait" in file.read_text())
        finally:
            subprocess.run(["sh", "-c", f"kill -9 -{process.pid}"], check=True)
    done = synclab("report", "out")
    assert "a wait that spins" in done.stdout
    assert "still running when this was written" in done.stdout
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*")) < 4 << 20


def test_skip_and_duration_choose_the_time_and_the_program_goes_on(profiled, script):
    text = """
    cuda.stand_in_init()
    cuda.stand_in_synchronize(); print(time.monotonic_ns())
    while '"state": "stopped"' not in profile_text():
        cuda.stand_in_launch(10_000); cuda.stand_in_synchronize()
    cuda.stand_in_synchronize(); sys.exit(7)
    """
    for skip_s in (0.5, 4, 30):  # Until it is enough for the program to start, on this machine.
        run = profiled(*script(text), flags=["--skip", skip_s, "--duration", skip_s / 2], status=7)
        if int(run.stdout) < run.recording.began_ns:
            break
        shutil.rmtree(run.folder)
    assert list(run.calls()) == ["main.py:5"]
    assert run.profile.skipped_s == skip_s
    assert run.profile.wall_s >= skip_s / 2


def test_more_sites_than_are_kept_lose_no_call(profiled, script):
    text = """
    cuda.stand_in_init()
    exec("cuda.stand_in_synchronize()\\n" * 6000)
    """
    run = profiled(*script(text))
    assert run.calls()["another place"] == 6000 - 3840
    assert "more sites than are kept" in run.screen


@pytest.mark.parametrize(
    ("before", "words", "waits"),
    [
        ("cuda.stand_in_subscribe()", "Another profiler had CUPTI first", 0),
        ("cuda.stand_in_init(); cuda.stand_in_take_records()", "took over CUPTI's records", 100),
    ],
)
def test_with_another_profiler_the_report_says_who_lost_what(
    profiled, script, before, words, waits
):
    run = profiled(*script(before + LOOP + "print(cuda.stand_in_is_tracing())"))
    assert words in run.screen
    assert sum(run.calls().values()) == waits
    assert run.stdout == f"{int(waits > 0)}\n"  # The other's tracing was not switched off.


def test_another_profiler_is_noticed_in_a_loop_of_long_kernels(profiled, script):
    text = """
    cuda.stand_in_init(); cuda.stand_in_take_records()
    for _ in range(12):
        cuda.stand_in_launch(10_000); cuda.stand_in_synchronize()
    print(cuda.stand_in_is_tracing())
    """
    run = profiled(*script(text))
    assert "took over CUPTI's records" in run.screen
    assert run.stdout == "1\n"


@pytest.mark.parametrize(
    ("variables", "label"), [({}, "[graph]"), ({"STAND_IN_FOR_CUPTI_12": "1"}, "relax")]
)
def test_a_graph_is_traced_in_windows_and_its_slow_launch_is_the_profilers(
    profiled, script, variables, label
):
    text = """
    cuda.stand_in_init()
    def step():
        cuda.stand_in_launch_graph(500); cuda.stand_in_synchronize()
    print(sum(until(lambda: cuda.stand_in_is_tracing() == on, step) for on in (0, 1, 0)))
    """
    run = profiled(*script(text), **variables)
    first, second, *_ = ([span.label for span in window.spans] for window in run.profile.timeline)
    assert label in first
    assert label in second
    assert run.profile.own_time_s > int(run.stdout) * 15e-6  # The stand-in spins for twice that.
    assert not {"launch_bound", "full_queue"} & {f.kind for f in run.profile.findings}


def test_graphs_between_the_windows_get_a_buffer_and_are_not_kept(profiled, script):
    text = """
    cuda.stand_in_init()
    launched = [0, 0]
    while launched[0] < 5000:
        launched[cuda.stand_in_is_tracing()] += 1
        cuda.stand_in_launch_graph(5); cuda.stand_in_synchronize()
    print(cuda.stand_in_lost_records(), launched[1])
    """
    run = profiled(*script(text))
    lost, in_windows = map(int, run.stdout.split())
    (process,) = run.recording.processes
    assert lost == 0
    assert 0 < process.cuda.work < in_windows + 1000  # A window also keeps the 50 that follow it.


def test_another_profiler_is_noticed_though_graphs_have_a_buffer_out(profiled, script):
    text = """
    cuda.stand_in_init()
    def step():
        cuda.stand_in_launch_graph(500); cuda.stand_in_synchronize()
    until(lambda: not cuda.stand_in_is_tracing(), step)
    cuda.stand_in_launch_graph(500); cuda.stand_in_take_records()
    until(lambda: "took over" in profile_text(), step)
    """
    assert "took over CUPTI's records" in profiled(*script(text)).screen


def test_another_tools_injection_is_left_alone(profiled):
    run = profiled("printenv", "CUDA_INJECTION64_PATH", CUDA_INJECTION64_PATH="/their.so")
    assert run.stdout == "/their.so\n"
    assert "This profile lost CUDA's calls" in run.screen


def test_under_exec_it_does_not_advise_exec(profiled, script, toy):
    folders = f"{toy.with_name('cupti')}:{toy.with_name('stand_in')}"
    command = [sys.executable, "-m", "synclab", "exec", "--", *script(LOOP)]
    run = profiled(*command, LD_LIBRARY_PATH=folders)
    assert run.calls() == {"main.py:5": 100}
    assert run.profile.exec_saves_cpu_s == 0
    assert "Run it under synclab exec" not in run.screen


def test_a_limit_on_file_size_does_not_kill_the_program(profiled, cupti):
    assert profiled("sh", "-c", f"ulimit -f 100; {cupti} 1").profile.sites == []


def test_a_process_that_becomes_another_program_keeps_both_ones_lines(profiled, script):
    script(LOOP, "next.py")
    run = profiled(*script(LOOP + "os.execv(sys.executable, [sys.executable, 'next.py'])"))
    assert run.calls() == {"main.py:5": 100, "next.py:5": 100}


def test_any_number_of_processes_loses_no_wait(profiled, cupti):
    run = profiled("sh", "-c", f"for i in $(seq 80); do {cupti} brief; done")
    assert sum(run.calls().values()) == 80 * 5
    assert len(run.profile.processes) <= 66


def test_cpu_before_the_loop_is_start_up_in_any_process_and_a_later_spin_is_not_the_exit(
    profiled, script
):
    python, early = script("burn(b'early', 0.3); until_sampled(0.3)", "early.py")
    later = "threading.Thread(target=lambda: (burn(b'later', 0.6), until_sampled(0.6))).start()"
    name = script(LOOP + later)[1]
    profile = profiled("sh", "-c", f"{python} {early}; {python} {name}").profile
    threads = {thread.name: thread for thread in profile.threads}
    assert list(threads["early"].parts) == ["start_up"]
    assert profile.cpu_parts_s["start_up"] > 0.27
    assert threads["later"].outside_s > 0.1  # An exit may take 0.4 s.


def test_an_installed_commands_site_is_inside_it(profiled, script, tmp_path):
    for folder in ("bin", "site-packages"):
        (tmp_path / folder).mkdir()
    script(
        "def main():\n    cuda.stand_in_init(); cuda.stand_in_synchronize()", "site-packages/app.py"
    )
    launcher = "sys.path.append(os.path.abspath('site-packages')); import app\nsys.exit(app.main())"
    assert profiled(*script(launcher, "bin/app")).calls() == {"app.py:3": 1}
