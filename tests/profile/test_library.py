"""The profiler's library in real processes, with a stand-in for CUPTI."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from stand_ins import wait_for

from synclab.paths import ROOT
from synclab.profile.store import load_recording

pytestmark = pytest.mark.usefixtures("cupti")
LOOP = """
cuda.stand_in_init()
for _ in range(100):
    cuda.stand_in_launch(2000)
    cuda.stand_in_synchronize()
"""


def counts(profile, does="wait"):
    return {site["site"]: site["calls"] for site in profile["sites"] if site["does"] == does}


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
    profile = profiled(cupti, 3)
    assert counts(profile) == {f"{source}:{line}": 300}
    assert sum("waiting" in thread["parts"] for thread in profile["threads"]) == 3
    assert any(span[2] == "relax" for span in profile["timeline"][0]["spans"])


@pytest.mark.parametrize(("how", "site"), [("-g", "solve (bare+0x"), ("-s", "bare+0x")])
def test_with_no_debug_information_a_site_is_a_function_or_an_offset(
    profiled, cupti, tmp_path, how, site
):
    subprocess.run(["strip", how, cupti, "-o", tmp_path / "bare"], check=True, timeout=60)
    profile = profiled("./bare", 1)
    assert [name[: len(site)] for name in counts(profile)] == [site]
    assert "Compile with -g" in profile["screen"]


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12", "3.13"])
def test_a_python_site_is_the_innermost_line_outside_packages(profiled, script, tmp_path, version):
    (tmp_path / "site-packages").mkdir()
    library = """
    class Tensor:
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
    """
    name = script(text, "größe 😀.py")[1]
    profile = profiled(python(version), name)
    assert counts(profile) == {f"{name}:6": 7, f"{name}:8": 14}
    (site,) = (site for site in profile["sites"] if site["line"] == 6)
    assert (site["function"], site["source"]) == ("steps", "yield Tensor(20)")
    assert site["beneath"].endswith("item (library.py:6)")
    assert site["called"].endswith("__init__ (library.py:4)")


def test_another_python_gets_native_sites(profiled, script):
    profile = profiled(python("3.9"), script(LOOP)[1])
    assert sum(counts(profile).values()) == 100
    assert "main.py:5" not in counts(profile)
    assert "Python 3.9 cannot be read" in profile["screen"]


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
        cuda.stand_in_capture(1); cuda.stand_in_launch(0); cuda.stand_in_capture(0)
    """
    profile = profiled(*script(text))
    assert counts(profile)["main.py:4"] == 30
    assert list(counts(profile, "polling")) == ["main.py:6"]
    assert (counts(profile, "memory"), counts(profile, "load")) == (
        {"main.py:7": 30},
        {"main.py:8": 30},
    )
    assert "main.py:9" not in [site["site"] for site in profile["sites"]]


def test_workers_are_added_up_and_a_child_forked_later_is_left_alone(profiled, script):
    text = """
    first = os.fork()
    cuda.stand_in_init()
    for _ in range(50):
        cuda.stand_in_launch(2000); cuda.stand_in_synchronize()
    if not (second := os.fork()):
        cuda.stand_in_synchronize()
        sys.exit()
    assert [os.waitpid(pid, 0)[1] for pid in (first, second) if pid] in ([0], [0, 0])
    """
    assert counts(profiled(*script(text))) == {"main.py:5": 100}


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
def test_a_crash_loses_nothing(profiled, script, number):
    end = (
        f"import resource as r; r.setrlimit(r.RLIMIT_CORE, (0, 0)); os.kill(os.getpid(), {number})"
    )
    assert counts(profiled(*script(LOOP + end), status=128 + number)) == {"main.py:5": 100}


def test_a_wait_that_never_ends_is_counted(profiled, script):
    text = """
    import signal; cuda.stand_in_init(); cuda.stand_in_launch(100_000_000)
    signal.alarm(2); cuda.stand_in_synchronize()
    """
    profile = profiled(*script(text), status=128 + signal.SIGALRM)
    first = profile["findings"][0]
    assert (first["kind"], first["site"]) == ("spinning_wait", "main.py:3")
    assert profile["sites"][0]["wall_s"] > 1.9


def test_killing_synclab_itself_leaves_a_profile(synclab, script, tmp_path):
    # One long wait, since on a busy machine a loop of short ones leaves the GPU idle.
    text = "cuda.stand_in_init(); cuda.stand_in_launch(100_000_000); cuda.stand_in_synchronize()"
    command = [sys.executable, "-m", "synclab", "profile", "--out", "out", *script(text)]
    file = tmp_path / "out/profile.json"
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as process:
        try:
            wait_for(lambda: file.exists() and json.loads(file.read_text())["findings"])
        finally:
            subprocess.run(["sh", "-c", f"kill -9 -{process.pid}"], check=True)
    done = synclab("report", "out")
    assert "a wait that spins" in done.stdout
    assert "still running when this was written" in done.stdout
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*")) < 4 << 20


def test_skip_and_duration_choose_the_time_and_the_program_goes_on(profiled, script):
    text = """
    cuda.stand_in_init()
    cuda.stand_in_synchronize()
    def has(name, text):
        return os.path.exists(name) and text in open(name).read()
    while not has("out/profile.json", '"state": "stopped"'):
        cuda.stand_in_launch(2000); cuda.stand_in_synchronize()
    cuda.stand_in_synchronize(); sys.exit(7)
    """
    profile = profiled(*script(text), flags=["--skip", 3, "--duration", 0.5], status=7)
    assert list(counts(profile)) == ["main.py:7"]
    assert (profile["skipped_s"], profile["wall_s"] >= 0.5) == (3, True)


def test_more_sites_than_are_kept_lose_no_call(profiled, script):
    text = """
    cuda.stand_in_init()
    exec("cuda.stand_in_synchronize()\\n" * 6000)
    """
    profile = profiled(*script(text))
    assert counts(profile)["another place"] == 6000 - 3840
    assert "more sites than are kept" in profile["screen"]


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
    profile = profiled(*script(before + LOOP + "print(cuda.stand_in_is_tracing())"))
    assert words in profile["screen"]
    assert sum(counts(profile).values()) == waits
    assert profile["stdout"] == f"{int(waits > 0)}\n"  # The other's tracing was not switched off.


def test_another_profiler_is_noticed_in_a_loop_of_long_kernels(profiled, script):
    text = """
    cuda.stand_in_init(); cuda.stand_in_take_records()
    for _ in range(12):
        cuda.stand_in_launch(10_000); cuda.stand_in_synchronize()
    print(cuda.stand_in_is_tracing())
    """
    profile = profiled(*script(text))
    assert ("took over CUPTI's records" in profile["screen"], profile["stdout"]) == (True, "1\n")


@pytest.mark.parametrize(
    ("variables", "label"), [({}, "[graph]"), ({"STAND_IN_FOR_CUPTI_12": "1"}, "relax")]
)
def test_a_graph_is_traced_in_windows_and_its_slow_launch_is_the_profilers(
    profiled, script, variables, label
):
    text = """
    cuda.stand_in_init()
    for _ in range(2000):
        cuda.stand_in_launch_graph(500); cuda.stand_in_synchronize()
    """
    profile = profiled(*script(text), **variables)
    assert [label in [span[2] for span in w["spans"]] for w in profile["timeline"][:2]] == [
        True
    ] * 2
    assert profile["own_time_s"] > 2000 * 15e-6
    assert not {"launch_bound", "full_queue"} & {f["kind"] for f in profile["findings"]}


def test_graphs_between_the_windows_get_a_buffer_and_are_not_kept(profiled, script, tmp_path):
    text = """
    cuda.stand_in_init()
    for _ in range(30_000):
        cuda.stand_in_launch_graph(5); cuda.stand_in_synchronize()
    print(cuda.stand_in_lost_records())
    """
    assert profiled(*script(text))["stdout"] == "0\n"
    (recording,) = tmp_path.rglob("recording.json.gz")
    (process,) = load_recording(recording)["processes"]
    assert 0 < process["cuda"]["work"] < 20_000


def test_another_profiler_is_noticed_though_graphs_have_a_buffer_out(profiled, script):
    text = """
    cuda.stand_in_init()
    for number in range(6000):
        cuda.stand_in_launch_graph(500); cuda.stand_in_synchronize()
        if number == 1000:
            cuda.stand_in_launch_graph(500); cuda.stand_in_take_records()
    """
    assert "took over CUPTI's records" in profiled(*script(text))["screen"]


def test_another_tools_injection_is_left_alone(profiled):
    profile = profiled("printenv", "CUDA_INJECTION64_PATH", CUDA_INJECTION64_PATH="/their.so")
    assert profile["stdout"] == "/their.so\n"
    assert "This profile lost CUDA's calls" in profile["screen"]


def test_under_exec_it_does_not_advise_exec(profiled, script, toy):
    folders = f"{toy.with_name('cupti')}:{toy.with_name('stand_in')}"
    command = [sys.executable, "-m", "synclab", "exec", "--", *script(LOOP)]
    profile = profiled(*command, LD_LIBRARY_PATH=folders)
    assert (counts(profile), profile["exec_saves_cpu_s"]) == ({"main.py:5": 100}, 0)
    assert "Run it under synclab exec" not in profile["screen"]


def test_a_limit_on_file_size_does_not_kill_the_program(profiled, cupti):
    assert profiled("sh", "-c", f"ulimit -f 100; {cupti} 1")["sites"] == []


def test_a_process_that_becomes_another_program_keeps_both_ones_lines(profiled, script):
    script(LOOP, "next.py")
    profile = profiled(*script(LOOP + "os.execv(sys.executable, [sys.executable, 'next.py'])"))
    assert counts(profile) == {"main.py:5": 100, "next.py:5": 100}


def test_any_number_of_processes_loses_no_wait(profiled, cupti):
    profile = profiled("sh", "-c", f"for i in $(seq 80); do {cupti} brief; done")
    assert sum(counts(profile).values()) == 80 * 5
    assert len(profile["processes"]) <= 66


def test_cpu_before_the_loop_is_start_up_in_any_process_and_a_later_spin_is_not_the_exit(
    profiled, script
):
    burn = "import time\nwhile time.thread_time() < 1.5: pass"
    later = f"import threading; threading.Thread(target=exec, args=({burn!r},)).start()"
    python, name = script(LOOP + later)
    profile = profiled("sh", "-c", f"{python} -c '{burn}'; {python} {name}")
    assert profile["cpu_parts_s"]["start_up"] > 1.4
    outside = [f["site"] for f in profile["findings"] if f["kind"].endswith("_thread")]
    assert [site.split()[0] for site in outside] == ["thread"]


def test_an_installed_commands_site_is_inside_it(profiled, script, tmp_path):
    for folder in ("bin", "site-packages"):
        (tmp_path / folder).mkdir()
    script(
        "def main():\n    cuda.stand_in_init(); cuda.stand_in_synchronize()", "site-packages/app.py"
    )
    launcher = "sys.path.append(os.path.abspath('site-packages')); import app\nsys.exit(app.main())"
    assert counts(profiled(*script(launcher, "bin/app"))) == {"app.py:3": 1}
