"""Imports and includes run one way, as docs/developing.md draws them."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from synclab import __version__, paths

ROOT = paths.ROOT
SOURCES = "benchmarks cmake common docs exercises labs plots python recipes tests tools wait"
MAX_LINES = 400

# What each part may use, besides the package's top-level modules. That includes what those may use.
PYTHON = {
    "results": [],
    "catalog": ["results"],
    "claims": ["catalog"],
    "draw": ["catalog"],
    "lessons": ["claims", "draw"],
    "report": ["lessons"],
    "exec": [],
    "run": ["report", "exec", "toolchain"],
    "toolchain": [],
    "gpuless": ["toolchain"],
    "try_": ["gpuless"],
    "course.definition": ["gpuless"],
    "course.submissions": [],
    "course.judging": ["course.definition", "course.submissions"],
    "course.gradebook": ["course.judging"],
    "course.practice": ["course.judging", "lessons"],
    "course": ["course.judging"],
    "profile.words": ["results"],
    "stacks": [],
    "injection": ["stacks", "exec"],
    "profile.recording": ["injection"],
    "profile.analysis": ["profile.recording", "profile.words"],
    "profile.folder": ["profile.analysis"],
    "profile.showing": ["profile.folder"],
    "profile": ["profile.showing"],
    "races": ["injection", "toolchain"],
    "cli": ["run", "races", "try_", "course", "course.gradebook", "course.practice", "profile"],
    "__main__": ["cli"],
}
CPP = {
    "wait": [],
    "common": [],
    "labs": ["common", "wait"],
    "tools/shared": [],
    "tools/exec": ["wait"],
    "tools/profile": ["tools/shared"],
    "tools/races": ["tools/shared"],
    "tools/gpuless": ["tools/shared"],
    "exercises": ["tools/gpuless"],
}


def files(*suffixes):
    found = (file for folder in SOURCES.split() for file in (ROOT / folder).rglob("*"))
    return sorted(file for file in found if file.suffix in suffixes)


def below(part, arrows):
    return {part}.union(*(below(used, arrows) for used in arrows.get(part, [])))


def part_of(name, arrows, separator):
    """Empty for a top-level module, which every part may use and which may use none."""
    holding = (part for part in arrows if f"{name}{separator}".startswith(part + separator))
    return max(holding, key=len, default="")


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield from (f"{node.module}.{name.name}" for name in node.names)


@pytest.mark.parametrize("arrows", [PYTHON, CPP], ids=["Python", "C++"])
def test_the_arrows_have_no_cycle(arrows):
    assert set(TopologicalSorter(arrows).static_order()) == set(arrows)


def test_a_module_imports_only_parts_below_it():
    wrong = []
    for file in paths.PACKAGE.rglob("*.py"):
        module = ".".join(file.relative_to(paths.PACKAGE).with_suffix("").parts)
        own = part_of(module, PYTHON, ".")
        assert own or "." not in module, f"{module} is in no part"
        for name in filter(lambda name: name.startswith("synclab."), imports_of(file)):
            if part_of(name.removeprefix("synclab."), PYTHON, ".") not in {"", *below(own, PYTHON)}:
                wrong.append(f"{module} imports {name}")
    assert wrong == []


def test_a_source_includes_only_parts_below_it():
    folders = [ROOT, ROOT / "wait/include", paths.GPULESS, paths.EXERCISES / "harness"]
    wrong = []
    for file in files(".cpp", ".hpp", ".cu", ".h"):
        if not (own := part_of(str(file.relative_to(ROOT)), CPP, "/")):
            continue
        for name in re.findall(r'(?m)^#include [<"](.+)[>"]', file.read_text()):
            found = [
                folder / name for folder in [file.parent, *folders] if (folder / name).exists()
            ]
            for used in (str(path.resolve().relative_to(ROOT)) for path in found[:1]):
                other_lab = used.startswith("labs/") and (ROOT / used).parent != file.parent
                if other_lab or part_of(used, CPP, "/") not in below(own, CPP):
                    wrong.append(f"{file} includes {used}")
    assert wrong == []


def test_no_source_is_too_long_to_read_in_a_sitting():
    sources = files(".py", ".cpp", ".hpp", ".cu", ".cuh", ".h")
    assert [file for file in sources if file.read_bytes().count(b"\n") > MAX_LINES] == []


def test_plots_holds_a_module_a_lab_and_nothing_else():
    labs = [folder.name for folder in ROOT.glob("labs/[0-9]*")]
    modules = {file.stem for file in paths.PLOTS.glob("[!_.]*")}
    assert {f"lab_{name}" for name in labs} <= modules
    assert all(name.startswith("lab_") for name in modules)


def test_the_command_starts_without_the_slow_packages():
    code = "import sys, synclab.cli.main, synclab.run.suite; "
    code += "print({'scipy.stats', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], timeout=60) == b"set()\n"


def test_there_is_one_version(synclab):
    assert synclab("--version").stdout == f"synclab {__version__}\n"
    for name in ["pyproject.toml", "CMakeLists.txt", "wait/CMakeLists.txt", "CITATION.cff"]:
        stated = re.search(
            r"(?m)(^version\W+|^project\(\w+ VERSION )([\d.]+)", (ROOT / name).read_text()
        )
        assert stated[2] == __version__, name
