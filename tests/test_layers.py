"""Imports run one way, as docs/developing.md draws them."""

import ast
import subprocess
import sys

import pytest

from synclab import paths

BASE = {"console", "csv_files", "errors", "files", "locks", "paths", "processes", "supervisor"}
BASE |= {"templating", "zips", "__version__"}
MAY_IMPORT = {
    "results": set(),
    "catalog": {"results"},
    "claims": {"results", "catalog"},
    "draw": {"results", "catalog"},
    "report": {"results", "catalog", "claims", "draw"},
    "run": {"results", "catalog", "report", "exec"},
    "toolchain": set(),
    "gpuless": {"toolchain"},
    "course": {"toolchain", "gpuless"},
    "try_": {"toolchain", "gpuless"},
    "exec": set(),
    "profile": {"results", "exec"},
    "lessons": set(),
    "__init__": set(),
} | {name: set() for name in BASE}
MAY_IMPORT |= {"cli": set(MAY_IMPORT), "__main__": {"cli"}}


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from (f"{module}.{name.name}" for name in node.names)


@pytest.mark.parametrize(
    "file", sorted(paths.PACKAGE.rglob("*.py")), ids=lambda f: str(f.relative_to(paths.PACKAGE))
)
def test_a_part_imports_only_those_below_it(file):
    part = file.relative_to(paths.PACKAGE).parts[0].removesuffix(".py")
    for name in imports_of(file):
        package, _, path = name.partition(".")
        assert package, f"{name} is relative"
        if package == "synclab":
            assert path.partition(".")[0] in {part, *BASE, *MAY_IMPORT[part]}, name


def test_plots_holds_a_module_a_lab_and_nothing_else():
    labs = [folder.name for folder in paths.ROOT.glob("labs/[0-9]*")]
    modules = {file.stem for file in paths.PLOTS.glob("[!_.]*")}
    assert {f"lab_{name}" for name in labs} <= modules
    assert all(name.startswith("lab_") for name in modules)


def test_the_command_starts_without_the_slow_packages():
    code = "import sys, synclab.cli.main, synclab.run.suite; "
    code += "print({'scipy.stats', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], timeout=60) == b"set()\n"
