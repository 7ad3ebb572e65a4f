"""Confines a command: it sees only the files that it is given, no network and no other process.

There are two sandboxes. bubblewrap gives the command namespaces of its own, in which only those
files are mounted. Landlock needs no namespaces: the kernel refuses every other file. Under both, a
seccomp filter refuses the system calls that could still reach outside. `Sandbox.wrap` only rewrites
a command line, and sandbox_start.py does the confining when that line is run.
"""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from synclab.errors import BadInput
from synclab.supervisor import PYTHON
from synclab.toolchain import sandbox_start
from synclab.toolchain.compilers import Command

BUBBLEWRAP, LANDLOCK, NONE = "bubblewrap", "landlock", "none"
CHOICE = "SYNCLAB_SANDBOX"  # Names the only one to try.
HOW_TO_GET_ONE = (
    "Install bubblewrap (on Debian and Ubuntu: sudo apt install bubblewrap) and allow it user "
    "namespaces, or use Linux 5.13 or later with Landlock enabled."
)
# What any program needs in order to start. Of /etc and /usr/share it has next to nothing.
SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/alternatives"),
    "/sys/devices/system/cpu",
)
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
GPU_DEVICES = ("nvidia*", "dxg", "nvgpu", "nvmap", "nvhost-*")  # Also WSL2's and Jetson's.
GPU_FILES = ("/sys", "/usr/local/nvidia", "/usr/share/nvidia", "/etc/nvidia")
# Under Landlock /proc is the machine's, so a command gets its own entry and these.
PROC = ("cpuinfo", "meminfo", "stat", "devices", "modules", "filesystems", "version", "driver")
PROC_SETTINGS = ("sys/vm", "sys/kernel/osrelease")


@dataclass(frozen=True)
class Access:
    """What a command may use, beside the system's programs and libraries.

    A folder stands for all that it holds, and a path that does not exist is left out. Where one
    path lies within another, the inner one decides.
    """

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    hide: Sequence[Path] = ()
    gpu: bool = False
    user: int | None = None  # Whom it runs as, if not the caller, who must then be root.


@dataclass(frozen=True)
class Sandbox:
    name: str
    program: str = ""  # bubblewrap's path.
    version: int = 0  # Of the kernel's Landlock interface.
    why_none: str = ""

    @property
    def confines(self) -> bool:
        return self.name != NONE

    def wrap(self, command: Sequence[str | Path], access: Access) -> Command:
        """A command that runs `command` confined, with the caller's folder and environment.

        Without a sandbox, only `access.user` has any effect.
        """
        if not self.confines and access.user is None:
            return [*command]
        start: Command = [*PYTHON, sandbox_start.__file__, self.name]
        start += ["" if access.user is None else str(access.user), str(self.version)]
        if self.name == BUBBLEWRAP:
            return [*start, "--", self.program, *bubblewrap_options(access), "--", *command]
        return [*start, *(landlock_rules(access) if self.confines else ()), "--", *command]

    def status(self, returned: int) -> int:
        """The command's status as subprocess gives it: bubblewrap turns signal N into 128 + N."""
        by_signal = self.name == BUBBLEWRAP and 128 < returned < 128 + signal.NSIG
        return 128 - returned if by_signal else returned

    def describe(self) -> str:
        if not self.confines:
            return f"none ({self.why_none})"
        return "Landlock with seccomp" if self.name == LANDLOCK else self.name


NO_SANDBOX = Sandbox(NONE, why_none="none was asked for")


def named_paths(access: Access) -> dict[str, list[Path]]:
    """Gives the paths by mode: r to read, w to write, d for a device and h to hide."""
    read = [*map(Path, SYSTEM + GPU_FILES * access.gpu), *access.read]
    devices = [node for name in GPU_DEVICES * access.gpu for node in Path("/dev").glob(name)]
    named = {"r": read, "h": access.hide, "w": access.write, "d": devices}
    return {
        mode: [path.absolute() for path in filter(os.path.exists, paths)]
        for mode, paths in named.items()
    }


@lru_cache(maxsize=512)  # Most paths are the same for each of a class's thousands of commands.
def resolve(path: Path) -> tuple[str, dict[str, str]]:
    """Gives the real path, and each symbolic link that is followed on the way with its target."""
    links: dict[str, str] = {}
    for step in filter(Path.is_symlink, (path, *path.parents)):
        link = step.parent.resolve() / step.name
        links |= {str(link): str(link.readlink())} | resolve(link.parent / link.readlink())[1]
    return str(path.resolve()), links


def modes_of(named: dict[str, list[Path]]) -> dict[str, str]:
    """The mode of each real path at which the mode changes, outer paths first."""
    real = {resolve(path)[0]: mode for mode, paths in named.items() for path in paths}
    modes: dict[str, str] = {}
    for path in sorted(real):
        if real[path] != mode_around(path, modes):
            modes[path] = real[path]
    return modes


def mode_around(path: str, modes: dict[str, str]) -> str:
    around = (each for each in reversed(modes) if path.startswith(each.rstrip("/") + "/"))
    return modes.get(next(around, ""), "h")


def bubblewrap_options(access: Access) -> Command:
    named = named_paths(access)
    modes = modes_of(named)
    options: Command = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    if modes.get("/") == "r":
        options += ["--ro-bind", "/", "/"]
    options += ["--dev", "/dev", "--proc", "/proc"]
    sealed = ["/dev", "/"]
    for path, mode in modes.items():
        if mode == "h" and Path(path).is_dir():
            options += ["--tmpfs", path]
            sealed.append(path)
        elif mode == "h":
            options += ["--ro-bind", "/dev/null", path]
        elif path != "/":
            options += [{"r": "--ro-bind", "w": "--bind", "d": "--dev-bind"}[mode], path, path]
    links = {pair for path in named["r"] + named["w"] for pair in resolve(path)[1].items()}
    for link, target in sorted(links):
        if mode_around(link, modes) == "h":
            options += ["--symlink", target, link]
    return options + [word for path in sealed for word in ("--remount-ro", path)]


def landlock_rules(access: Access) -> list[str]:
    rules = [f"{mode}{path}" for path, mode in modes_of(named_paths(access)).items()]
    rules += [f"d{device}" for device in DEVICES]
    rules += [f"r/proc/{name}" for name in ("self", *PROC, *PROC_SETTINGS)]
    return rules + ["w/proc/self/task"] * access.gpu  # CUDA's driver names its threads there.


def why_unusable(sandbox: Sandbox, user: int | None) -> str:
    """Returns nothing if a command in it can write to its folder, and not read a file outside."""
    with tempfile.TemporaryDirectory(prefix="synclab-") as name:
        inside, outside = Path(name, "inside"), Path(name, "outside")
        inside.mkdir()
        outside.touch()
        for path, mode in ((Path(name), 0o711), (inside, 0o777), (outside, 0o644)):
            path.chmod(mode)
        script: Command = ["/bin/sh", "-c", 'echo > written && ! (: < "$0") 2> /dev/null', outside]
        command = sandbox.wrap(script, Access(write=[inside], user=user))
        try:
            done = subprocess.run(
                command, cwd=inside, input="", capture_output=True, errors="replace", timeout=60
            )
        except subprocess.TimeoutExpired:
            return "it did not start in 60 s"
    said = done.stderr.strip().rpartition("\n")[2].rstrip(".")
    return (said or "it did not confine a test command") if done.returncode else ""


def find_sandbox(user: int | None = None) -> Sandbox:
    """The first that works on this machine, for `user` if commands are to run as another."""
    choice = os.environ.get(CHOICE, "")
    if choice not in ("", BUBBLEWRAP, LANDLOCK, NONE):
        raise BadInput(f"{CHOICE} may be {BUBBLEWRAP}, {LANDLOCK} or {NONE}, and not {choice!r}.")
    return first_usable(choice, shutil.which("bwrap") or "", user)


@cache
def first_usable(choice: str, bwrap: str, user: int | None) -> Sandbox:
    version = sandbox_start.landlock_version()
    candidates = (
        (Sandbox(BUBBLEWRAP, program=bwrap), "" if bwrap else "it is not installed"),
        (Sandbox(LANDLOCK, version=version), "" if version else "the kernel does not offer it"),
    )
    reasons = [f"{CHOICE} is {choice}"] if choice else []
    for sandbox, missing in candidates:
        if choice in ("", sandbox.name):
            if not (reason := missing or why_unusable(sandbox, user)):
                return sandbox
            reasons.append(f"{sandbox.name}: {reason}")
    return Sandbox(NONE, why_none="; ".join(reasons))
