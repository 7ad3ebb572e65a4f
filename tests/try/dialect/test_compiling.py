"""What is compiled, what is refused by name, and what nvcc's word decides."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from synclab.gpuless.refusals import Unsupported
from synclab.toolchain.compilers import Rejected, find_toolchain
from synclab.try_.build import Program, build_gpu_less
from synclab.try_.runs import run_gpu_less

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.cu"))
KERNEL = "__global__ void put(int* out) { *out = 1; }\n"
MAIN = "int main() {}\n"


@pytest.fixture(scope="module")
def tools(can_compile):
    """Without nvcc, which takes as long as g++."""
    return replace(find_toolchain(), nvcc=None)


@pytest.fixture(scope="module")
def with_nvcc(can_compile):
    if not (found := find_toolchain()).nvcc:
        pytest.skip("there is no nvcc")
    return found


@pytest.fixture
def build(tmp_path):
    def build(tools, files, *flags):
        files = {"a.cu": files} if isinstance(files, str) else files
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        sources = [tmp_path / name for name in files if not name.endswith("h")]
        return build_gpu_less(Program(sources, list(flags)), tools, tmp_path / "program")

    return build


def faults_of(folder):
    return run_gpu_less([folder / "program"], 60).having("fault")


@pytest.mark.parametrize("file", PROGRAMS, ids=lambda file: file.stem)
def test_a_valid_program_does_what_it_does_on_a_gpu(file, with_nvcc, tmp_path, capfd):
    assert build_gpu_less(Program([file], []), with_nvcc, tmp_path / "program") == ""
    assert faults_of(tmp_path) == []
    assert capfd.readouterr().out == "once\n" * (file.stem == "two_passes") + "ok\n"


def test_sources_in_three_languages_share_functions_and_variables(
    with_nvcc, build, tmp_path, capfd
):
    files = {
        "all.cuh": "#include <cstdio>\nnamespace ns { extern __device__ int x; }\n"
        "__host__ __device__ int side();\n",
        "side.cu": """#include "all.cuh"
            __device__ int ns::x = 1;
            static __global__ void print() { printf("other "); }
            void other() { print<<<1, 1>>>(); }
            __host__ __device__ int side() {
            #ifdef __CUDA_ARCH__
              return __CUDA_ARCH__;
            #endif
              return 0;
            }""",
        "launch.cuh": """#include "all.cuh"
            static __global__ void print(int host) { printf("%d %d %d", host, side(), ns::x); }
            static __global__ void print() { printf("own "); }
            inline void launch() { print<<<1, 1>>>(); print<<<1, 1>>>(side()); }""",
        "main.cpp": """#include "launch.cuh"
            extern "C" void wait_in_c();
            void other();
            int main() { other(); launch(); wait_in_c(); }""",
        "wait.c": """#include <cuda_runtime.h>
            #include <stdlib.h>
            void wait_in_c(void) {
              int* new = malloc(4);
              if (new) cudaDeviceSynchronize(); else abort();
              cudaSetDevice(7);
            }""",
    }
    assert build(with_nvcc, files, "-std=c++14") == ""
    [dropped] = faults_of(tmp_path)
    assert capfd.readouterr().out == "other own 0 900 1"
    assert dropped.kind == "unchecked_error"
    assert f"{tmp_path}/wait.c:6" in dropped.places


@pytest.mark.parametrize(
    "use", ["put<<<1, 1>>>(table)", "int* p = table; p[1] = 2", "cudaMemset(table, 0, 4)"]
)
def test_the_hosts_name_for_a_device_array_is_no_pointer(use, tools, build, tmp_path):
    build(tools, f"__device__ int table[4];\n{KERNEL}int main() {{\n{use};\ncudaDeviceReset(); }}")
    assert f"{tmp_path}/a.cu:4" in faults_of(tmp_path)[0].places


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("int f();\n__global__ void k() { f(); }", "a.cu:2: error: calling a __host__ function"),
        ("int g;\n__global__ void k() { g = 1; }", "a.cu:2: error: .*undefined in device code"),
        ("__device__ void f() {}\nvoid g() { f(); }", "a.cu:2: error: calling a __device__"),
        ("\nint f() { return threadIdx.x; }", "a.cu:2: error: threadIdx exists only in device"),
        ("__global__ void k() { volatile __shared__ int s[20000]; s[1] = 1; }", "too much shared"),
    ],
)
def test_what_nvcc_refuses_does_not_pass(source, words, with_nvcc, build):
    with pytest.raises(Rejected, match=words):
        build(with_nvcc, f"{source}\n{MAIN}")


@pytest.mark.corpus
def test_what_only_nvcc_accepts_is_refused_by_name_and_line(with_nvcc, build):
    source = "__global__ void k(int* p) {\n  *p = __isGlobal(p);\n}\n"
    with pytest.raises(Unsupported, match=r"a\.cu:2: .*__isGlobal"):
        build(with_nvcc, source + MAIN)
    source = "template <typename T>\n__managed__ T x;\n"
    with pytest.raises(Unsupported, match=r"a\.cu:2: .*variable template"):
        build(with_nvcc, source + MAIN)
    source = "\n#ifndef __CUDACC_VER_BUILD__\n#error It needs nvcc\n#endif\n"
    with pytest.raises(Unsupported, match=r"a\.cu:3: nvcc accepts this line.*It needs nvcc"):
        build(with_nvcc, source + MAIN)


@pytest.mark.corpus
@pytest.mark.parametrize("asks_nvcc", [True, False])
def test_what_cuda_13_removed_is_named_with_its_successor(asks_nvcc, with_nvcc, tools, build):
    if "cudaThreadExit" in (tools.headers / "cuda_runtime_api.h").read_text():
        pytest.skip("these headers are older")
    source = """void f(cudaDeviceProp gpu, void* p) {
        cudaThreadSynchronize();
        gpu.clockRate = 1;
        cudaMemPrefetchAsync(p, 4, 0); }"""
    with pytest.raises(Rejected) as errors:
        build(with_nvcc if asks_nvcc else tools, source)
    notes = re.findall(r"a\.cu:(\d: CUDA 13 .*)", str(errors.value))
    assert notes[0] == "2: CUDA 13 removed cudaThreadSynchronize. Use cudaDeviceSynchronize."
    assert re.match("3: .*cudaDeviceProp::clockRate.*cudaDevAttrClockRate", notes[1])
    assert re.match("4: .*cudaMemPrefetchAsync.*cudaMemLocation", notes[2])


def test_without_nvcc_only_device_code_is_left_unchecked(tools, build):
    assert "nvcc was not found" in build(tools, KERNEL + MAIN)
    assert build(tools, "// No __global__ function.\n" + MAIN) == ""


def test_an_nvcc_that_builds_nothing_refuses_nothing(tools, build, tmp_path):
    broken = tmp_path / "nvcc"
    broken.write_text("#!/bin/sh\necho 'error: this GCC is too new'\nexit 1\n")
    broken.chmod(0o755)
    unchecked = build(replace(tools, nvcc=str(broken)), KERNEL + MAIN)
    assert unchecked == "nvcc cannot build a right kernel with this g++ (this GCC is too new)"
    assert subprocess.run([tmp_path / "program"], timeout=60).returncode == 0


def test_a_comma_or_a_space_in_the_caches_path_does_no_harm(tools, build, tmp_path, monkeypatch):
    build(tools, MAIN)
    (tmp_path / "a, b").symlink_to(os.environ["XDG_CACHE_HOME"])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a, b"))
    build(tools, f"{KERNEL}int main() {{ put<<<1, 1>>>(nullptr); cudaDeviceSynchronize(); }}")
    assert f"{tmp_path}/a.cu:1" in faults_of(tmp_path)[0].places
