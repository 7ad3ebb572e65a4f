"""Where the project's other parts are: in the checkout, or inside an installed package."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
INSTALLED = (PACKAGE / "share").is_dir()
ROOT = PACKAGE / "share" if INSTALLED else PACKAGE.parents[1]
PLOTS = ROOT / "plots"
GPULESS = ROOT / "gpuless"
RECORDED = ROOT / "recorded"
RECIPES = ROOT / "recipes"
EXERCISES = ROOT / "exercises"
RUNS = Path("runs")


def program(lab: str) -> Path:
    """The lab's built program. The `synclab` command that CMake writes sets SYNCLAB_BIN."""
    # An editable install keeps what it built in another folder of the package than the source.
    built = (Path(folder, "bin") for folder in sys.modules["synclab"].__path__)
    usual = next(filter(Path.is_dir, built), ROOT / "build/figures/bin")
    return Path(os.environ.get("SYNCLAB_BIN", usual)) / lab


def recorded_runs() -> list[Path]:
    return sorted(path for path in RECORDED.glob("*") if path.is_dir())


def run_named(path: Path) -> Path:
    """recorded/h100 names that run from any folder."""
    return ROOT / path if not path.exists() and ROOT / path in recorded_runs() else path
