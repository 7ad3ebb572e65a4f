"""Ways in which programs and drivers are put together. None may lose a sleep, or crash."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from synclab.exec.launcher import launcher

pytestmark = pytest.mark.usefixtures("toy")
SOURCES = Path(__file__).with_name("layouts")
AUTO, BLOCKING = 0, 4
DEEP = os.RTLD_LAZY | os.RTLD_DEEPBIND
LIBRARY = ("-shared", "-fPIC", "-Wl,-Bsymbolic-functions")
SONAME = "-Wl,-soname,libcuda.so.1"
LINKED = ("-DLINKED", "-L.", "-l:libcuda.so.1")
EAGER = ("-Wl,-z,now,-z,relro",)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


def build(source, out, *flags):
    subprocess.run(["cc", SOURCES / source, "-o", out, *flags, "-ldl"], check=True, timeout=120)
    return f"./{out}"


def build_driver(*flags):
    build("driver.c", "libcuda.so.1", *LIBRARY, SONAME, *flags)


def waits(*command, start=None):
    words = map(str, [*([launcher()] if start is None else start), *command])
    return subprocess.check_output([*words], text=True, timeout=120).split()


@pytest.mark.parametrize(
    "flags",
    [
        LINKED,
        (*LINKED, *EAGER),
        (*LINKED, "-fno-plt"),
        (*LINKED, "-no-pie", "-fno-pic"),
        (f"-DOPEN={os.RTLD_NOW}",),
        (f"-DOPEN={DEEP}",),
        (f"-DOPEN={os.RTLD_NOW | os.RTLD_DEEPBIND}", "-DAS_THE_RUNTIME"),
    ],
    ids=" ".join,
)
def test_a_program_sleeps_however_it_reaches_the_driver(flags):
    build_driver(*EAGER if "-DAS_THE_RUNTIME" in flags else ())
    program = build("user.c", "program", *flags)
    assert waits(program, AUTO, start=[]) == ["spins", "spins"]
    assert waits(program, AUTO) == ["sleeps", "sleeps"]
    assert waits(program, BLOCKING) == ["sleeps", "sleeps"]


@pytest.mark.parametrize(
    "flags",
    [
        LINKED,
        (*LINKED, *EAGER),
        (f"-DOPEN={os.RTLD_NOW}",),  # It exports a pointer named cuInit.
        (f"-DOPEN={os.RTLD_NOW}", "-DIN_CONSTRUCTOR"),
        (*LINKED, "-DIN_CONSTRUCTOR"),
    ],
    ids=" ".join,
)
def test_so_does_a_library_however_it_is_opened(flags):
    build_driver()
    host, library = build("host.c", "host"), build("user.c", "user.so", *LIBRARY, *flags)
    for mode in (os.RTLD_LAZY, os.RTLD_NOW | os.RTLD_GLOBAL, DEEP):
        # There it has the driver's own addresses before any hook can run, and is left as it is.
        is_unseen = mode == DEEP and "-DIN_CONSTRUCTOR" in flags and "-DLINKED" not in flags
        assert waits(host, library, mode, AUTO) == ["spins" if is_unseen else "sleeps"] * 2, mode
        assert "spins" not in waits(host, library, mode, BLOCKING), mode


@pytest.mark.parametrize("name", ["libcuda.so.1.1", "any_name.so"])
@pytest.mark.parametrize("mode", [os.RTLD_NOW, DEEP])
def test_a_driver_behind_a_loader_sleeps_and_keeps_its_own_sleep(name, mode):
    behind = build("driver.c", name, *LIBRARY)
    build("loader.c", "libcuda.so.1", *LIBRARY, SONAME, f'-DBEHIND="{behind}"', f"-DOPEN={mode}")
    for flags in (LINKED, [f"-DOPEN={mode}"], [f"-DOPEN={mode}", "-DAS_THE_RUNTIME"]):
        program = build("user.c", "program", *flags)
        assert waits(program, AUTO) == ["sleeps", "sleeps"], flags
        assert waits(program, BLOCKING) == ["blocks", "blocks"], flags


def test_a_driver_that_has_no_sched_yield_keeps_its_own_sleep():
    build_driver("-DNO_IMPORT")
    assert waits(build("user.c", "program", *LINKED), BLOCKING) == ["blocks", "blocks"]


def test_a_driver_that_turns_out_not_to_yield_gets_its_own_sleep_back():
    build_driver("-DNO_YIELD")
    assert waits(build("user.c", "program", *LINKED), BLOCKING)[1] == "blocks"


def test_a_weak_reference_to_the_driver_stays_null(tmp_path):
    build_driver()
    (source := tmp_path / "weak.c").write_text("""#include <stdio.h>
    __attribute__((weak)) int cuInit(unsigned);
    int main(void) { puts(cuInit ? "gpu" : "cpu"); }""")
    assert waits(build(source, "program", "-fPIE", "-pie")) == ["cpu"]


def test_another_librarys_function_of_the_same_name_is_still_called(tmp_path):
    build_driver()
    (source := tmp_path / "shim.c").write_text("""#include <stdio.h>
    int cuCtxSynchronize(void) { return puts("shim"), 0; }""")
    program = build("user.c", "program", build(source, "shim.so", *LIBRARY), *LINKED)
    assert waits(program, AUTO) == ["shim", "shim"]


def test_what_the_loader_made_read_only_stays_so(tmp_path):
    def permissions(**start):
        lines = " ".join(waits(program, **start))
        return re.findall(r"(\S{4}) (\w+) \S+ \d+ \S*/(program|libcuda\.so\.1)\b", lines)

    build_driver(*EAGER)
    (source := tmp_path / "maps.c").write_text("""#include <stdio.h>
    int cuInit(unsigned);
    int main(void) {
      FILE* maps = fopen("/proc/self/maps", "r");
      for (int c = cuInit(0); (c = getc(maps)) != EOF;) putchar(c);
    }""")
    program = build(source, "program", *LINKED, *EAGER)
    assert permissions() == permissions(start=[]) != []


def test_threads_may_load_and_unload_libraries_at_once(tmp_path):
    build_driver()
    library = Path(build("user.c", "user.so", *LIBRARY, *LINKED, *EAGER)).read_bytes()
    for number in range(4):
        (tmp_path / f"{number}.so").write_bytes(library)
    (source := tmp_path / "threads.c").write_text("""#include <dlfcn.h>
    #include <pthread.h>
    #include <stdio.h>
    void* churn(void* path) {
      for (int i = 0; i < 500; ++i) {
        void* library = dlopen(path, RTLD_NOW);
        if (!dlsym(library, "run") || dlerror()) puts("failed");
        dlclose(library);
      }
      return 0;
    }
    int main(void) {
      char* paths[] = {"./0.so", "./1.so", "./2.so", "./3.so"};
      pthread_t threads[4];
      for (int i = 0; i < 4; ++i) pthread_create(&threads[i], 0, churn, paths[i]);
      for (int i = 0; i < 4; ++i) pthread_join(threads[i], 0);
      puts("done");
    }""")
    assert waits(build(source, "program", "-pthread")) == ["done"]
