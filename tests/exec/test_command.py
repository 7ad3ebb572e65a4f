"""`synclab exec` and its launcher, with the stand-in for a driver and with none."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from stand_ins import has_driver

from synclab.exec.launcher import launcher

EXEC = [sys.executable, "-m", "synclab", "exec"]
# A program of the driver API, in Python. Its stand-in's kernel lasts for 150 sleeps.
WAITS = """import ctypes as c; cuda = c.CDLL('libcuda.so.1'); cuda.cuInit(0)
kernel = (c.c_long * 3)(0, 1, 150)
cuda.cuLaunchKernel(kernel, *[1] * 7, None, None, None); cuda.cuStreamSynchronize(None)
print(cuda.stand_in_mode())"""


@pytest.fixture(autouse=True)
def driver(toy, monkeypatch):
    if not (folder := toy.with_name("stand_in")).is_dir():
        pytest.skip("the stand-in driver needs CUDA 13's header")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))


@pytest.fixture(params=["python", "launcher"])
def start(request):
    return EXEC if request.param == "python" else [launcher()]


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_input_output_arguments_and_status_are_the_commands(start):
    script = 'cat; printf "%s|" "$@" >&2; exit 5'
    done = call(*start, "sh", "-c", script, "-", "--wait", "a b", "--", "$x", input="in")
    assert done.returncode == 5
    assert done.stdout == "in"
    assert done.stderr == "--wait|a b|--|$x|"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGPIPE, signal.SIGXFSZ])
def test_it_is_the_command_so_signals_reach_it(start, number):
    command = [*start, "--", "sh", "-c", "ulimit -c 0; echo $$; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.send_signal(number)
        assert process.wait(60) == -number


def test_the_environment_gains_only_the_librarys_own_variables(start):
    given = {
        key: os.environ[key] for key in ("PATH", "PYTHONPATH", "SYNCLAB_BIN", "LD_LIBRARY_PATH")
    }
    given |= {"odd.name": "a\nb=c", "LD_PRELOAD": "libm.so.6"}
    seen = dict(
        e.split("=", 1) for e in call(*start, "env", "-0", env=given).stdout.split("\0")[:-1]
    )
    assert seen == given | {
        "LD_PRELOAD": f"libm.so.6:{launcher().with_name('libsynclab_exec.so')}",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "SYNCLAB_WAIT": "adaptive",
        "SYNCLAB_SLOW_POLLING": "0",
        "SYNCLAB_SUMMARY": "0",
    }


def test_with_no_driver_nothing_is_preloaded(start, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    if has_driver():
        pytest.skip("this machine has a driver")
    done = call(*start, "--", "printenv", "LD_PRELOAD", "SYNCLAB_WAIT")
    assert done.stdout == ""
    assert done.stderr == ""


def test_a_program_with_no_cuda_loads_no_driver_and_no_libstdcxx(start):
    done = call(*start, "--summary", "cat", "/proc/self/maps")
    assert "libsynclab_exec" in done.stdout
    assert "libcuda" not in done.stdout
    assert "libstdc++" not in done.stdout
    assert done.stderr == ""
    probe = "import ctypes; print(hasattr(ctypes.CDLL(None), 'cuInit'))"
    assert call(*start, sys.executable, "-c", probe).stdout == "False\n"


def test_a_grandchild_is_covered_and_the_summary_says_what_was_saved(start):
    done = call(*start, "--summary", "sh", "-c", '"$@"; true', "-", sys.executable, "-c", WAITS)
    assert done.stdout == "2\n"
    (line,) = done.stderr.splitlines()
    assert float(line.split("saved up to ")[1].split()[0]) > 0
    assert " in 1 waits" in line


def test_the_summary_stays_out_of_a_file_that_took_the_place_of_standard_error(tmp_path):
    code = (
        f"{WAITS}; import os; os.close(2); os.write(os.open('data', os.O_CREAT | os.O_RDWR), b'x')"
    )
    assert call(launcher(), "--summary", sys.executable, "-c", code, cwd=tmp_path).returncode == 0
    assert (tmp_path / "data").read_text() == "x"


def test_a_script_with_no_first_line_runs_also_with_its_output_closed(start, tmp_path):
    (tmp_path / "script").write_text("exit 4")
    (tmp_path / "script").chmod(0o755)
    assert call("sh", "-c", '"$@" >&-', "-", *start, tmp_path / "script").returncode == 4


def test_the_innermost_of_two_decides(start):
    done = call(*start, *start, "--wait", "blocking", "--", sys.executable, "-c", WAITS)
    assert done.stdout == "4\n"
    assert done.stderr == ""


def test_the_launcher_can_be_copied_anywhere_and_linked(tmp_path):
    (folder := tmp_path / "my tools").mkdir()
    for name in ("synclab-exec", "libsynclab_exec.so"):
        shutil.copy(launcher().with_name(name), folder)
    (tmp_path / "link").symlink_to(folder / "synclab-exec")
    done = call(tmp_path / "link", sys.executable, "-c", WAITS)
    assert done.stdout == "2\n"
    assert done.stderr == ""
    assert call(*EXEC, "--where").stdout == f"{launcher()}\n"


@pytest.mark.parametrize(
    ("source", "before"),
    [
        ('extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }', []),
        ("", ["env", "ASAN_OPTIONS=detect_leaks=0"]),
    ],
    ids=["its own defaults", "a script replaces the variable"],
)
def test_a_program_built_with_addresssanitizer_still_starts(source, before, tmp_path):
    (tmp_path / "main.cpp").write_text(source + "int main() { return 9; }")
    build = call("c++", "-fsanitize=address", "main.cpp", cwd=tmp_path)
    if build.returncode or call(*before, "setarch", "-R", tmp_path / "a.out").returncode != 9:
        pytest.skip("AddressSanitizer does not work here")
    assert call(launcher(), *before, "setarch", "-R", tmp_path / "a.out").returncode == 9


def test_the_launcher_needs_no_libstdcxx():
    assert b"libstdc++" not in launcher().read_bytes()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "name a command"),
        (["--wait", "soon", "true"], 2, "soon"),
        (["--fast", "true"], 2, "--fast"),
        (["--", "no-such-program"], 127, "no-such-program"),
        (["--", "/etc/passwd"], 126, "Permission denied"),
    ],
)
def test_bad_usage(start, arguments, status, words):
    done = call(*start, *arguments)
    assert done.returncode == status
    assert words in done.stderr
