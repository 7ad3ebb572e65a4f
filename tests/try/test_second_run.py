"""With a GPU, `try` runs a program twice, and leaves the machine as one plain run does.

No kernel is launched here, so what nvcc builds runs on any machine.
"""

import os
import pty
import shutil
import socket
import subprocess
import sys

import pytest

from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.sandbox import find_sandbox
from synclab.try_ import private_files
from synclab.try_.build import Program, build_gpu_less
from synclab.try_.runs import ConfinedRun

pytestmark = pytest.mark.usefixtures("can_compile")

SOURCE = r"""#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
namespace fs = std::filesystem;
#define NEEDS(fact) if (!(fact)) return __LINE__
std::string text_of(const fs::path& name) {
  std::string text;
  std::ifstream(name) >> text;
  return text;
}
int change_files(const fs::path& in) {
  NEEDS(remove((in / "backup").c_str()) == 0 && !fs::exists(in / "backup"));
  NEEDS(rename((in / "state").c_str(), (in / "backup").c_str()) == 0);
  std::ofstream(in / "state") << "new";
  std::ofstream(in / "link", std::ios::app) << "+";
  NEEDS(text_of(in / "backup") + text_of(in / "state") + text_of(in / "out/log") == "oldnewold+");
  NEEDS(write(open((in / "out/log").c_str(), O_WRONLY), "O", 1) == 1);
  NEEDS(chmod((in / "out/log").c_str(), 0600) == 0 && text_of(in / "out/../link") == "Old+");
  NEEDS(fs::create_directories(in / "a/b") && fs::copy_file(in / "state", in / "a/b/c"));
  NEEDS(fs::canonical(in / "a/b/c").filename() == "c" && access((in / "a/b").c_str(), W_OK) == 0);
  NEEDS(rmdir((in / "cache").c_str()) != 0 && fs::remove_all(in / "cache") == 3);
  std::string name = in / "tempXXXXXX";
  NEEDS(mkstemp(name.data()) >= 0 && unlink(name.c_str()) == 0 && tmpfile());
  fs::resize_file(in / "state", 1);
  int files = 0;
  DIR* folder = opendir(in.c_str());
  while (dirent* entry = readdir(folder)) files += entry->d_type == DT_REG;
  NEEDS(files == 2 && std::distance(fs::recursive_directory_iterator(in), {}) == 8);
  return 0;
}
int main(int, char** argv) {
  const std::string what = argv[1];
  if (what == "files") return change_files(argv[2]);
  if (what == "command") return system(argv[2]), 0;
  if (what == "signal") return kill(atoi(argv[2]), SIGKILL), 0;
  if (what == "read") return text_of(argv[2]).size();
  if (what == "socket") {
    sockaddr_un address{AF_UNIX, ""};
    strcpy(address.sun_path, argv[2]);
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (sockaddr*)&address, sizeof address), 0;
  }
  int number = 0;
  NEEDS(what != "input" || (scanf("%d", &number) == 1 && number == 7));
  NEEDS(system("echo ran >> out/log.txt") == 0);
  puts("ok");
  return change_files(argv[2]);
}
"""
# The GPU-less build takes the place of nvcc's, and both are made once.
AS_WITH_A_GPU = """import shutil, sys
from synclab.cli import try_ as command
built = sys.argv.pop(1)
command.why_no_gpu = lambda tools: ""
command.build_for_gpu = command.build_gpu_less = lambda _, __, target: shutil.copy(built, target)
from synclab.cli.main import main
main()"""


@pytest.fixture(scope="module")
def program(tmp_path_factory, can_compile):
    folder = tmp_path_factory.mktemp("program")
    (folder / "a.cpp").write_text(SOURCE)
    build_gpu_less(Program([folder / "a.cpp"], ["-std=c++17"]), find_toolchain(), folder / "a")
    return folder / "a"


@pytest.fixture(params=["bubblewrap", "landlock"])
def sandbox(request, monkeypatch):
    monkeypatch.setenv("SYNCLAB_SANDBOX", request.param)
    if not find_sandbox().confines:
        pytest.skip(find_sandbox().why_none)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """The current folder, and another beside it."""
    for place in ("home", "far"):
        for name in ("backup", "state", "out/log", "cache/deep/x"):
            (tmp_path / "machine" / place / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "machine" / place / name).write_text("old")
        (tmp_path / "machine" / place / "link").symlink_to("out/log")
    monkeypatch.chdir(tmp_path / "machine/home")
    return tmp_path / "machine"


def tree(folder):
    return {
        path.relative_to(folder): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def confined(program, folder, *arguments):
    with open(os.devnull) as nothing:  # noqa: PTH123
        return ConfinedRun(folder).run([program, *arguments], 120, nothing.fileno())


@pytest.mark.parametrize("place", [".", "../far", "{}/home", "{}/far", "not copied"])
def test_a_confined_run_sees_its_own_changes_and_makes_none(
    program, sandbox, machine, tmp_path, monkeypatch, place
):
    if place == "not copied":
        monkeypatch.setattr(private_files, "COPIED_FILES", 0)
        place = "."
    before = tree(machine)
    outcome, refused = confined(program, tmp_path / "run", "files", place.format(machine))
    assert outcome.status == 0
    assert not outcome.problems
    assert not refused
    assert tree(machine) == before


def test_what_reaches_outside_does_not_arrive_and_is_noted(program, sandbox, machine, tmp_path):
    os.mkfifo(machine / "pipe")
    before = tree(machine)
    with socket.socket(socket.AF_UNIX) as server, subprocess.Popen(["cat"], stdin=-1) as other:
        server.bind("../../socket")
        server.listen()
        server.setblocking(False)
        for what, argument, words in [
            ("command", f"rm {machine}/far/state", "a command that it ran failed"),
            ("signal", str(other.pid), "a signal to another process"),
            ("socket", str(tmp_path / "socket")[:100], "a socket"),
            ("read", "../pipe", "the pipe ../pipe"),
        ]:
            assert words in confined(program, tmp_path / f"{what}-run", what, argument)[1]
        assert other.poll() is None
        with pytest.raises(BlockingIOError):
            server.accept()
    assert tree(machine) == before


def attempt(program, *arguments, source=SOURCE, **options):
    file = program.with_name(f"{len(source)}.cpp")
    file.write_text(source)
    command = [sys.executable, "-c", AS_WITH_A_GPU, program, "try", file, "--time-limit", "120"]
    command += ["--out", "../../page", "--", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=500, **options)


@pytest.mark.parametrize("given", ["pipe", "file", "terminal", "unread terminal"])
def test_the_machine_is_as_one_plain_run_leaves_it(program, sandbox, machine, tmp_path, given):
    arguments = ["none" if given == "unread terminal" else "input", "../far"]
    if given == "terminal":  # The GPU's run comes first, and only the current folder is copied.
        (machine / "home/far").symlink_to("inner")
        shutil.move(machine / "far", machine / "home/inner")
        arguments[1] = "far"
    plain = shutil.copytree(machine, tmp_path / "plain", symlinks=True)
    subprocess.run([program, *arguments], cwd=plain / "home", input=b"7", check=True, timeout=120)
    (tmp_path / "input").write_text("7")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"7\n")
    with (tmp_path / "input").open() as file:
        ways = {"pipe": {"input": "7"}, "file": {"stdin": file}}
        done = attempt(program, *arguments, **ways.get(given, {"stdin": terminal}))
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "ok\n"
    assert tree(machine) == tree(plain)


@pytest.mark.parametrize("why", ["needs a sandbox", "a command that it ran", "queued no work"])
def test_an_order_that_was_not_checked_is_not_clean(program, machine, monkeypatch, why):
    if why == "needs a sandbox":
        monkeypatch.setenv("SYNCLAB_SANDBOX", "none")
    elif not find_sandbox().confines:
        pytest.skip(find_sandbox().why_none)
    source, log = SOURCE, machine / "far/state"
    if why == "queued no work":
        source, log = "void unreached() { kernel<<<1, 1>>>(); }", "state"
    done = attempt(program, "command", f"printf + >> {log}", source=source, input="")
    assert done.returncode == 2
    assert why in done.stderr.splitlines()[-1]
    assert "Clean" not in done.stderr
    assert (machine / "home" / log).read_text() == "old+"


APPENDS = """#include <cstdio>
int main() {
  int number = 0;
  if (scanf("%d", &number) != 1) return 4;
  fprintf(fopen("state", "a"), "%d", number);
  puts("ok");
}
__global__ void unsupported() { asm("exit;"); }
"""


@pytest.mark.usefixtures("toy")
def test_what_only_nvcc_builds_runs_once_and_is_not_checked(machine):
    (machine / "a.cu").write_text(APPENDS)
    code = AS_WITH_A_GPU.replace("command.build_for_gpu = command.build_gpu_less", "_")
    command = [sys.executable, "-c", code, "", "try", machine / "a.cu"]
    done = subprocess.run(command, input="2", capture_output=True, text=True, timeout=500)
    assert done.returncode == 2
    assert done.stdout == "ok\n"
    assert "Not checked for order" in done.stderr
    assert (machine / "home/state").read_text() == "old2"
