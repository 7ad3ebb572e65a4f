"""Finding CUDA's headers, with empty files in their place."""

import sys

import pytest

from synclab.errors import BadInput
from synclab.toolchain import compilers as toolchain


@pytest.fixture(autouse=True)
def no_cuda(monkeypatch):
    for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(toolchain, "SYSTEM_INCLUDES", ())
    monkeypatch.setattr(sys, "path", [])


def headers(folder, names=("cuda_runtime.h", "crt/host_defines.h")):
    (folder / "crt").mkdir(parents=True)
    for name in names:
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("variable", "place"),
    [("CUDA_HOME", "include"), ("CUDA_PATH", "include"), ("CONDA_PREFIX", "targets/x/include")],
)
def test_a_toolkit_is_found_by_its_variable(tmp_path, monkeypatch, variable, place):
    monkeypatch.setenv(variable, str(tmp_path))
    assert headers(tmp_path / place) == toolchain.find_headers(None)


def test_nvidias_packages_are_found_beside_python(tmp_path):
    sys.path.append(str(tmp_path))
    assert headers(tmp_path / "nvidia/cu13/include") == toolchain.find_headers(None)


def test_nvccs_own_headers_come_first(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(headers(tmp_path / "other/include").parent))
    own = headers(tmp_path / "own toolkit")
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(f"#!/bin/sh\necho '#$ INCLUDES=\"-I{own}\"' >&2\n")
    nvcc.chmod(0o755)
    assert toolchain.find_headers(str(nvcc)) == own


def test_half_of_the_headers_is_none_and_the_message_says_how_to_get_them(tmp_path):
    sys.path.append(str(tmp_path))
    headers(tmp_path / "nvidia/cu13/include", ["cuda_runtime.h"])
    with pytest.raises(BadInput, match=r"pip install .*nvidia-cuda-runtime.*nvidia-cuda-crt"):
        toolchain.find_headers(None)


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("CXX", "g++-0")
    with pytest.raises(BadInput, match=r"g\+\+-0 was not found"):
        toolchain.find_toolchain()


def test_headers_older_than_12_are_passed_over_or_refused(tmp_path, monkeypatch):
    old = headers(tmp_path / "old/include")
    (old / "cuda_runtime_api.h").write_text("#define CUDART_VERSION  11080\n")
    monkeypatch.setenv("CUDA_HOME", str(old.parent))
    with pytest.raises(BadInput, match=r"is from CUDA 11\.8, and the checks need 12 or later"):
        toolchain.find_headers(None)
    sys.path.append(str(tmp_path))
    assert headers(tmp_path / "nvidia/cu13/include") == toolchain.find_headers(None)
