"""Where the project's other parts are: in the checkout, or inside an installed package."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
INSTALLED = (PACKAGE / "share").is_dir()
ROOT = PACKAGE / "share" if INSTALLED else PACKAGE.parents[1]
PLOTS = ROOT / "plots"
TOOLS = ROOT / "tools"
GPULESS = TOOLS / "gpuless"
RECORDED = ROOT / "recorded"
RECIPES = ROOT / "recipes"
EXERCISES = ROOT / "exercises"
RUNS = Path("runs")
PROFILES = Path("profiles")
RACES = Path("races")
EXAMPLES = ROOT / "examples"
REBUILD = (
    "install synclab again (pip install --force-reinstall --no-cache-dir)"
    if INSTALLED
    else "run cmake --workflow --preset figures"
)


def program_folders() -> list[Path]:
    """Where built programs may be, the likeliest first.

    The `synclab` command that CMake writes sets SYNCLAB_BIN. An editable install keeps what it
    built in another folder of the package than the source.
    """
    chosen = [Path(os.environ["SYNCLAB_BIN"])] if "SYNCLAB_BIN" in os.environ else []
    built = (Path(folder, "bin") for folder in sys.modules["synclab"].__path__)
    return [*chosen, *filter(Path.is_dir, built), ROOT / "build/figures/bin"]


def program(lab: str) -> Path:
    return program_folders()[0] / lab


def recorded_runs() -> list[Path]:
    return sorted(path for path in RECORDED.glob("*") if path.is_dir())


def stored_file(path: Path, name: str) -> Path:
    """The file itself, or `name` in a folder. examples/slow names that example from any folder."""
    if not path.exists() and ROOT / path in EXAMPLES.glob("*"):
        path = ROOT / path
    return path / name if path.is_dir() else path


def run_named(path: Path) -> Path:
    """recorded/h100 names that run from any folder."""
    return ROOT / path if not path.exists() and ROOT / path in recorded_runs() else path
