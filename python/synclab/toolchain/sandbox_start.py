"""A small program that confines itself, and then becomes a command.

Usage: sandbox_start.py SANDBOX USER LANDLOCK_VERSION RULE... -- COMMAND...
A RULE is a letter and a path: r to read, w to write, d for a device, h to hide. For bubblewrap the
command is bwrap's own, which is handed the seccomp filter. It starts for every compiler and every
answer, so it imports little. The numbers are those of Linux's headers.
"""

import ctypes
import os
import struct
import sys
import warnings  # noqa: F401  os.execvp imports it, by when Python's files are out of reach.

LIBC = ctypes.CDLL(None, use_errno=True)
CANNOT_START = 126

# linux/landlock.h
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE, IOCTL_DEV = 1, 2, 4, 8, 1 << 14, 1 << 15
MAKE_DEVICES = 1 << 6 | 1 << 11
OF_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV
RIGHTS = {"r": EXECUTE | READ_FILE | READ_DIR, "w": ~MAKE_DEVICES, "d": OF_A_FILE | READ_DIR}
RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # Later ones have at least 16.

# linux/filter.h and linux/seccomp.h. With ERRNO alone, a call does nothing and reports success.
LOAD, AND, IF_EQUAL, IF_ABOVE, RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
ALLOW, ERRNO, KILL = 0x7FFF0000, 0x50000, 0x80000000
IGNORE, EPERM, ENOENT, ENOSYS = ERRNO, ERRNO | 1, ERRNO | 2, ERRNO | 38
ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
LAST_KNOWN_CALL = 452  # fchmodat2. What Linux adds later is refused until someone has judged it.
NEW_NAMESPACES = 0x7E020000
TIOCSTI, TIOCLINUX, F_SETOWN, F_SETOWN_EX, AF_UNIX = 0x5412, 0x541C, 8, 15, 1
FILE_AND_SOCKET_IOCTLS = (ord("f"), ord("v"), ord("X"), 0x94, 0x89)

# A call is written NAME=X86_64,AARCH64, with one number where they agree and - where it is absent.
REFUSED = """
    accept=43,202 accept4=288,242 sendmsg=46,211 sendmmsg=307,269 setsid=112,157
    ptrace=101,117 process_vm_readv=310,270 process_vm_writev=311,271 kcmp=312,272 tkill=200,130
    pidfd_send_signal=424 pidfd_getfd=438 process_madvise=440 process_mrelease=448
    add_key=248,217 request_key=249,218 keyctl=250,219 bpf=321,280 perf_event_open=298,241
    userfaultfd=323,282 syslog=103,116 unshare=272,97 setns=308,268 open_by_handle_at=304,265
    fanotify_init=300,262 inotify_add_watch=254,27 quotactl=179,60 quotactl_fd=443"""
ABSENT = "io_uring_setup=425 io_uring_enter=426 io_uring_register=427 clone3=435 openat2=437"
PRIORITIES = "setpriority=141,140 ioprio_set=251,30"
# bubblewrap's namespaces and read-only mounts see to the rest. Landlock does not, or not in
# every version.
SHARED_OBJECTS = """
    shmget=29,194 shmat=30,196 shmctl=31,195 semget=64,190 semop=65,193 semctl=66,191
    semtimedop=220,192 msgget=68,186 msgsnd=69,189 msgrcv=70,188 msgctl=71,187
    mq_open=240,180 mq_unlink=241,181"""
ATTRIBUTES = """
    chmod=90,- fchmod=91,52 fchmodat=268,53 fchmodat2=452 chown=92,- fchown=93,55 lchown=94,-
    fchownat=260,54 utime=132,- utimes=235,- futimesat=261,- utimensat=280,88
    setxattr=188,5 lsetxattr=189,6 fsetxattr=190,7
    removexattr=197,14 lremovexattr=198,15 fremovexattr=199,16"""
SIGNALS = "kill=62,129 tgkill=234,131 rt_sigqueueinfo=129,138 rt_tgsigqueueinfo=297,240"
SCHEDULING = """
    sched_setparam=142,118 sched_setscheduler=144,119 sched_setaffinity=203,122
    sched_setattr=314,274"""


def step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def by_argument(
    index: int, values: tuple[int, ...], among: int, otherwise: int | None, mask: int = 0xFFFFFFFF
) -> bytes:
    """Decides by whether an argument's low half is among `values`. None leaves it undecided."""
    steps = step(LOAD, 16 + 8 * index) + step(AND, mask)
    for value in values:
        steps += step(IF_EQUAL, value, 0, 1) + step(RETURN, among)
    return steps if otherwise is None else steps + step(RETURN, otherwise)


def call_rules(landlock: bool) -> list[tuple[str, bytes]]:
    kinds = tuple(kind << 8 for kind in FILE_AND_SOCKET_IOCTLS)
    no_address = step(LOAD, 16 + 8 * 4 + 4) + step(IF_EQUAL, 0, 1, 0) + step(RETURN, EPERM)
    rules = [
        (REFUSED, step(RETURN, EPERM)),
        (ABSENT, step(RETURN, ENOSYS)),
        (PRIORITIES, step(RETURN, IGNORE)),
        # CUDA's driver does not start without a Unix socket to listen on. None can be connected.
        ("socket=41,198 socketpair=53,199", by_argument(0, (AF_UNIX,), ALLOW, EPERM)),
        ("connect=42,203", step(RETURN, ENOENT)),
        ("sendto=44,206", no_address + by_argument(4, (0,), ALLOW, EPERM)),
        ("clone=56,220", by_argument(0, (0,), ALLOW, EPERM, NEW_NAMESPACES)),
        ("fcntl=72,25", by_argument(1, (F_SETOWN, F_SETOWN_EX), EPERM, ALLOW)),
        (
            "ioctl=16,29",
            by_argument(1, (TIOCSTI, TIOCLINUX), EPERM, None)
            + by_argument(1, kinds, EPERM, ALLOW, 0xFF00),
        ),
    ]
    if not landlock:  # A process group reaches beyond a namespace.
        return [*rules, ("kill=62,129", by_argument(0, (0,), EPERM, ALLOW))]
    truncates = (os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE)  # Without asking for the right to write.
    return [
        *rules,
        (SHARED_OBJECTS, step(RETURN, ENOSYS)),
        (ATTRIBUTES, step(RETURN, IGNORE)),  # Copying a file must not fail for them.
        (SIGNALS, by_argument(0, (os.getpid(),), ALLOW, EPERM)),
        (SCHEDULING, by_argument(0, (0,), ALLOW, IGNORE)),
        ("prlimit64=302,261", by_argument(0, (0, os.getpid()), ALLOW, EPERM)),
        ("truncate=76,45", step(RETURN, EPERM)),
        ("open=2,-", by_argument(1, truncates, EPERM, ALLOW, truncates[1])),
        ("openat=257,56", by_argument(2, truncates, EPERM, ALLOW, truncates[1])),
    ]


def seccomp_filter(landlock: bool) -> bytes:
    if os.uname().machine not in ARCHITECTURES:
        raise OSError(0, f"there is no seccomp filter for {os.uname().machine}")
    column, architecture = ARCHITECTURES[os.uname().machine]
    # The 32-bit interfaces have other numbers: i386 is another architecture, and x32's are higher.
    steps = step(LOAD, 4) + step(IF_EQUAL, architecture, 1, 0) + step(RETURN, KILL)
    steps += step(LOAD, 0) + step(IF_ABOVE, LAST_KNOWN_CALL, 0, 1) + step(RETURN, ENOSYS)
    for calls, decision in call_rules(landlock):
        for call in calls.split():
            number = (call.partition("=")[2].split(",") * 2)[column]
            if number != "-":
                steps += step(IF_EQUAL, int(number), 0, len(decision) // 8) + decision
    return steps + step(RETURN, ALLOW)


def call(function: str, *arguments: int | bytes) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if (result := int(LIBC[function](*words))) < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def landlock_version() -> int:
    """0 if the kernel has no Landlock."""
    try:
        return call("syscall", CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def allow(ruleset: int, path: str, rights: int, hidden: list[str]) -> None:
    """Landlock can only allow, so a folder that holds a hidden path is allowed entry by entry."""
    if path in hidden:
        return
    if any(each.startswith(path.rstrip("/") + "/") for each in hidden):
        for entry in os.scandir(path):
            if not entry.is_symlink():
                allow(ruleset, entry.path, rights, hidden)
    elif os.path.exists(path):  # noqa: PTH110
        opened = os.open(path, os.O_PATH)
        rights &= -1 if os.path.isdir(path) else OF_A_FILE  # noqa: PTH112
        call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, opened), 0)
        if path.startswith("/proc/"):  # A rule is for an inode, and /proc forgets a closed one.
            os.set_inheritable(opened, True)
        else:
            os.close(opened)


def ruleset_for(rules: list[str], version: int) -> int:
    handled = (1 << RIGHTS_IN_VERSION.get(version, 16)) - 1
    scopes = 3 if version >= 6 else 0  # Abstract Unix sockets, and signals.
    ruleset = call("syscall", CREATE_RULESET, struct.pack("QQQ", handled, 0, scopes), 24, 0)
    hidden = [rule[1:] for rule in rules if rule[0] == "h"]
    for rule in rules:
        if rule[0] != "h":
            allow(ruleset, rule[1:], RIGHTS[rule[0]] & handled, hidden)
    return ruleset


def drop_capabilities() -> None:
    """Root keeps only the two that override a file's mode, which Landlock's rules still bind."""
    header, sets = struct.pack("Ii", 0x20080522, 0), ctypes.create_string_buffer(24)
    LIBC.capget(header, sets)
    kept = struct.unpack("6I", sets.raw)[1] & 0b110
    call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def main(arguments: list[str]) -> None:
    end = arguments.index("--")
    (sandbox, user, version, *rules), command = arguments[:end], arguments[end + 1 :]
    ruleset = ruleset_for(rules, int(version)) if sandbox == "landlock" else None
    if user:
        os.setgroups([])
        os.setgid(int(user))
        os.setuid(int(user))
        call("prctl", 1, 9, 0, 0, 0)  # PR_SET_PDEATHSIG, which a change of user clears: SIGKILL.
    call("prctl", 38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
    if ruleset is not None:
        drop_capabilities()
        call("syscall", RESTRICT_SELF, ruleset, 0)
        steps = seccomp_filter(landlock=True)
        address = ctypes.cast(ctypes.c_char_p(steps), ctypes.c_void_p).value
        call("prctl", 22, 2, struct.pack("HP", len(steps) // 8, address), 0, 0)  # PR_SET_SECCOMP
    elif sandbox == "bubblewrap":
        reading, writing = os.pipe()
        os.write(writing, seccomp_filter(landlock=False))
        os.set_inheritable(reading, True)
        command[1:1] = ["--seccomp", str(reading)]
    for ignored_by_python in (13, 25):  # SIGPIPE and SIGXFSZ
        LIBC.signal(ignored_by_python, None)
    os.execvp(command[0], command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        print(f"could not be started: {error.strerror}", file=sys.stderr)
        sys.exit(CANNOT_START)
