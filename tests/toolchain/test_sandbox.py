"""What a confined command can and cannot do, to files, sockets and processes of the test's own."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from stand_ins import SANDBOXES, is_gone, sandbox_named, wait_for

from synclab.errors import BadInput
from synclab.toolchain.limits import Limits, run_limited
from synclab.toolchain.sandbox import CHOICE, LANDLOCK, Access, find_sandbox

PYTHON = [Path(sys.base_prefix), Path(sys.prefix), Path(sys.executable)]
TRY_EACH = """
import fcntl, os, resource, socket, sys
for number, line in enumerate(sys.argv[1:]):
    try:
        exec(line)
        print(number)
    except OSError:
        pass
"""


@pytest.fixture(params=[*SANDBOXES, "the first Landlock"])
def sandbox(request, monkeypatch):
    if request.param in SANDBOXES:
        return sandbox_named(request.param, monkeypatch)
    return replace(sandbox_named(LANDLOCK, monkeypatch), version=1)


@pytest.fixture
def files(tmp_path):
    for name in ("scratch/own", "private", "prefix/tool", "prefix/course/solution", "prefix/key"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    return tmp_path


def succeeding(sandbox, files, access, lines):
    """The lines of Python that raise no OSError in the sandbox."""
    access = replace(access, read=[*access.read, *PYTHON], write=[files / "scratch"])
    command = sandbox.wrap([sys.executable, "-I", "-S", "-c", TRY_EACH, *lines], access)
    done = subprocess.run(command, cwd=files / "scratch", capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return [lines[int(number)] for number in done.stdout.split()]


def test_it_reads_only_what_it_is_given(sandbox, files):
    (files / "prefix/course/toolkit").mkdir()
    (files / "prefix/course/toolkit/header").touch()
    (files / "link").symlink_to("prefix")
    (files / "prefix/shortcut").symlink_to("course")
    access = Access(
        read=[files / "link", files / "prefix/course/toolkit", files / "absent"],
        hide=[files / "prefix/course", files / "prefix/key"],
    )
    given = ["own", "../prefix/tool", "../link/tool", "../prefix/course/toolkit/header"]
    kept = ["../private", "../prefix/course/solution", "../link/course/solution", "../prefix/key"]
    kept += ["../prefix/shortcut/solution", "/etc/passwd", f"/proc/{os.getpid()}/cmdline"]
    kept += [f"/proc/{os.getpid()}/root{files}/private"]
    lines = [f"open({name!r}).read()" for name in given + kept]
    assert succeeding(sandbox, files, access, lines) == lines[: len(given)]


def test_it_changes_nothing_outside_even_if_it_may_read_all(sandbox, files):
    private = files / "private"
    before = private.stat()
    inside = ["open('new', 'w').write('x')", "os.rename('new', 'old')", "open('../private').read()"]
    refused = [
        "open('../private', 'a')",
        "open('../new', 'w')",
        "os.remove('../private')",
        "os.rename('../private', 'mine')",
        "os.link('../private', 'mine')",
        "os.truncate('../private', 0)",
        "os.open('../private', os.O_RDONLY | os.O_TRUNC)",
    ]
    assert succeeding(sandbox, files, Access([Path("/")]), inside + refused) == inside
    no_effect = [
        "os.chmod('../private', 0o777)",
        "os.fchmod(os.open('../private', os.O_RDONLY), 0o777)",
        "os.utime('../private', (0, 0))",
        "os.chown('../private', os.getuid(), os.getgid())",
        "os.setxattr('../private', 'user.note', b'x')",
    ]
    succeeding(sandbox, files, Access([Path("/")]), no_effect)
    assert private.read_text() == "text"
    assert private.stat().st_ctime_ns == before.st_ctime_ns


def test_it_reaches_no_socket(sandbox, files, monkeypatch):
    monkeypatch.chdir(files / "scratch")  # A socket's path must be short.
    addresses = [("AF_INET", ("127.0.0.1", 0)), ("AF_UNIX", "../{}"), ("AF_UNIX", "")]
    servers, lines = [], []
    for family, address in addresses:
        for kind in ("SOCK_STREAM", "SOCK_DGRAM"):
            servers.append(socket.socket(getattr(socket, family), getattr(socket, kind)))
            servers[-1].bind(address.format(kind) if family == "AF_UNIX" else address)
            client, name = (
                f"socket.socket(socket.{family}, socket.{kind})",
                servers[-1].getsockname(),
            )
            lines.append(f"{client}.connect({name!r})")
            if kind == "SOCK_STREAM":
                servers[-1].listen()
            else:
                lines.append(f"{client}.sendto(b'x', {name!r})")
                lines.append(f"{client}.sendmsg([b'x'], [], 0, {name!r})")
    as_cuda_does = (
        "s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET); s.bind(''); s.listen()"
    )
    reached = succeeding(sandbox, files, Access([Path("/")]), [as_cuda_does, *lines])
    for server in servers:
        server.close()
    assert reached == [as_cuda_does]


def test_it_reaches_no_other_process(sandbox, files):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        own = ["os.kill(os.getpid(), 0)", "open('/proc/self/status').read()"]
        own += ["open(f'/proc/self/task/{os.getpid()}/comm', 'w').write('as CUDA does')"]
        refused = [
            f"os.kill({other.pid}, 15)",
            "os.kill(0, 0)",
            f"open('/proc/{other.pid}/environ').read()",
            f"open('/proc/{other.pid}/mem', 'r+b')",
            f"resource.prlimit({other.pid}, resource.RLIMIT_NOFILE, (0, 0))",
            f"fcntl.fcntl(1, fcntl.F_SETOWN, {other.pid})",
            "os.setsid()",
        ]
        assert succeeding(sandbox, files, Access(gpu=True), own + refused) == own
        assert other.poll() is None


def test_nothing_that_it_started_outlives_it(sandbox, tmp_path):
    script = f"(sh -c 'echo > began; sleep 99; : {tmp_path}' &); until [ -e began ]; do :; done"
    ended = run_limited(
        ["sh", "-c", script], tmp_path, Limits(60), threading.Event(), sandbox=sandbox
    )
    assert ended.well, ended

    def is_left(process):
        try:
            return bytes(tmp_path) in (process / "cmdline").read_bytes()
        except OSError:
            return False

    wait_for(
        lambda: all(is_gone(each.name) for each in Path("/proc").glob("[0-9]*") if is_left(each))
    )


def test_the_status_is_the_commands(sandbox):
    for script, status in (("exit 3", 3), ("kill -SEGV $$", -11)):
        done = subprocess.run(sandbox.wrap(["sh", "-c", script], Access()), timeout=60)
        assert sandbox.status(done.returncode) == status


def test_a_bubblewrap_that_cannot_run_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert shutil.which("bwrap") == str(tmp_path / "bwrap")
    monkeypatch.delenv(CHOICE, raising=False)
    assert find_sandbox().name != "bubblewrap"
    monkeypatch.setenv(CHOICE, "bubblewrap")
    assert find_sandbox().describe().endswith("bubblewrap: bwrap: no namespaces)")


def test_an_unknown_choice_is_refused(monkeypatch):
    monkeypatch.setenv(CHOICE, "docker")
    with pytest.raises(BadInput, match="bubblewrap, landlock or none"):
        find_sandbox()


@pytest.mark.parametrize("name", [*SANDBOXES, "none"])
def test_doctor_names_the_sandbox_even_with_no_gpu(synclab, monkeypatch, tmp_path, name):
    described = sandbox_named(name, monkeypatch).describe()
    said = synclab("doctor", SYNCLAB_BIN=tmp_path).stdout
    assert said.startswith(f"Sandbox: {described}\n")
    assert ("apt install bubblewrap" in said) == (name == "none")
