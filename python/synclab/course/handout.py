"""Exports exercises for students, and the autograder for Gradescope.

Both are made from lists of what may go in. Neither holds a solution or a rubric.
"""

import threading
import zipfile
from pathlib import Path

from synclab.course.exercises import Exercise, handout_path, shared_files
from synclab.course.judge import Marker
from synclab.course.kit import GPU_LESS, TEMPLATES, Kit, prepare
from synclab.course.parallel import cores, in_parallel
from synclab.course.toolchain import Toolchain
from synclab.errors import BadInput

CORE = ["__init__", "exercises", "gradescope", "judge", "kit", "limits", "parallel", "submissions"]
CORE += ["toolchain", "verdicts"]
BASE = ["__init__", "aliases", "errors", "files", "paths", "processes", "supervisor", "zips"]
PACKAGE = Path(__file__).parent.parent
CORE += ["check_blocks", "course"]


def refuse_solved_starters(exercises: list[Exercise], tools: Toolchain) -> None:
    """An instructor who tries the exercises in the checkout overwrites the starters."""
    starters = {exercise.name: exercise.answer for exercise in exercises}

    def try_starter(kit: Kit, stop: threading.Event) -> None:
        starter = starters[kit.exercise]
        mark = Marker(kit, 0, stop).judge(starter.read_bytes())
        if mark.verdict == "inconclusive":
            raise BadInput(f"{starter} could not be judged: {mark.seen} Try again.")
        if mark.verdict != "fail" or mark.check in ("compile", "crash"):
            how = "passes its checks, so it is a solution" if mark.passed else "does not run"
            raise BadInput(f"{starter} {how}. Nothing was written. Restore it with git restore.")

    in_parallel(try_starter, prepare(exercises, GPU_LESS, tools), cores())


def write_autograder(exercises: list[Exercise], target: Path) -> None:
    root = exercises[0].folder.parent
    sources = shared_files(root) + [file for exercise in exercises for file in exercise.checks]
    modules = [*(f"{name}.py" for name in BASE), *(f"course/{name}.py" for name in CORE)]
    files = {name: TEMPLATES / name for name in ("setup.sh", "run_autograder")}
    files |= {f"synclab/{name}": PACKAGE / name for name in modules}
    files |= {f"exercises/{handout_path(root, file)}": file for file in sources}
    with zipfile.ZipFile(target, "w") as archive:
        for name, file in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if file.parent == TEMPLATES else 0o100644) << 16
            archive.writestr(member, file.read_bytes(), zipfile.ZIP_DEFLATED)


def write_handout(exercises: list[Exercise], out: Path, tools: Toolchain) -> None:
    root = exercises[0].folder.parent
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not an empty folder, and what it holds could reach the students.")
    refuse_solved_starters(exercises, tools)
    files = [root / "README.md", root / "CMakeLists.txt", *shared_files(root)]
    for file in files + [file for exercise in exercises for file in exercise.public]:
        target = out / "exercises" / handout_path(root, file)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes())  # Writable, even from a read-only installation.
    write_autograder(exercises, out / "autograder.zip")
