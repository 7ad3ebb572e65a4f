"""Toolchains in the places where people keep them, and the cache."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from stand_ins import SANDBOXES, sandbox_named

from synclab.errors import BadInput
from synclab.toolchain.cache import write_to_cache
from synclab.toolchain.compilers import Toolchain, find_compiler, find_toolchain, nvcc_command
from synclab.toolchain.limits import Limits, run_limited
from synclab.toolchain.sandbox import Access
from synclab.toolchain.tool_files import tool_environment, tool_files


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file


@pytest.mark.parametrize("name", SANDBOXES)
def test_a_compiler_in_a_prefix_runs_and_sees_no_course_there(name, tmp_path, monkeypatch):
    sandbox, prefix = sandbox_named(name, monkeypatch), tmp_path / "conda env"
    real = find_compiler("g++", os.get_exec_path())
    cxx = script(prefix / "bin/g++", f'exec {real} -isystem "{prefix}/include" "$@"')
    headers = ["include/given.h", "course/solution.h", "lib/site-packages/synclab/solution.h"]
    for header in headers:
        (prefix / header).parent.mkdir(parents=True)
        (prefix / header).touch()
    tools = Toolchain(str(cxx), None, prefix / "include", "")
    access = Access(tool_files(tools), hide=[prefix / "lib/site-packages/synclab"])
    (scratch := tmp_path / "scratch").mkdir()

    def can_include(header):
        command = [cxx, "-include", prefix / header, "-x", "c++", "-c", os.devnull, "-o", "x.o"]
        stop, environment = threading.Event(), tool_environment()
        return run_limited(command, scratch, Limits(60), stop, environment, sandbox, access).well

    assert list(filter(can_include, headers)) == ["include/given.h"]


def test_a_search_path_does_not_open_the_home_folder(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}:{tmp_path}/lib:.:/")
    files = tool_files(Toolchain(shutil.which("g++"), None, tmp_path / "lib", ""))
    assert tmp_path / "lib" in files
    assert not {tmp_path, Path("/"), Path()} & set(files)


def test_ccache_is_passed_over(tmp_path):
    real, link = script(tmp_path / "bin/g++", ""), tmp_path / "links/g++"
    link.parent.mkdir()
    link.symlink_to(script(tmp_path / "bin/ccache", ""))
    folders = [str(link.parent), str(real.parent)]
    assert find_compiler("g++", folders) == str(real)
    assert find_compiler(str(link), folders) == str(real)


def test_nvcc_is_found_among_pythons_packages(can_compile, tmp_path, monkeypatch):
    tools = find_toolchain()
    nvcc = script(tmp_path / "nvidia/cu13/bin/nvcc", "")
    monkeypatch.setenv("CXX", tools.cxx)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("synclab.toolchain.compilers.toolkits", list)
    monkeypatch.setattr("synclab.toolchain.compilers.SYSTEM_INCLUDES", [tools.headers])
    monkeypatch.delenv("CUDACXX", raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert find_toolchain().nvcc == str(nvcc)


def test_a_kernel_is_also_built_as_the_oldest_ptx(can_compile):
    if not (tools := find_toolchain()).nvcc:
        pytest.skip("there is no nvcc")
    oldest = subprocess.check_output([tools.nvcc, "--list-gpu-arch"], text=True).split()[0]
    command = [*nvcc_command(tools), "--dryrun", "-c", "kernel.cu"]
    plan = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    number = oldest.removeprefix("compute_")
    assert f"kind=ptx,sm={number}" in plan or f"profile={oldest}" in plan


def test_a_cache_that_cannot_be_written_names_its_variable(tmp_path, monkeypatch):
    (tmp_path / "home").touch()  # Root could write to any folder.
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    with pytest.raises(BadInput, match="Set XDG_CACHE_HOME"):
        write_to_cache({"a.hpp": b""})
