"""Exports exercises for students, and the autograder for Gradescope.

Both are made from lists of what may go in. Neither holds a solution or a rubric.
"""

import io
import re
import shlex
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from synclab import paths
from synclab.course.definition.course import Course, Terms
from synclab.course.definition.exercises import EXPORT, Exercise, harness_files
from synclab.course.definition.handed_out import shown_check_files
from synclab.course.judging.prebuilt import prepare
from synclab.course.judging.proof import starter_of, try_samples
from synclab.errors import BadInput
from synclab.files import new_files
from synclab.gpuless.runtime import runtime_files
from synclab.toolchain.compilers import Toolchain
from synclab.toolchain.gpu import GPU_LESS

TEMPLATES = Path(__file__).with_name("templates")
SCRIPTS = ("setup.sh", "run_autograder")
NO_HINTS = b"Your course gives no hints for this exercise.\n"

Files = dict[str, bytes]  # By path within the handout.


def refuse_solved_starters(exercises: list[Exercise], tools: Toolchain) -> None:
    """An instructor who tries the exercises in the course's own folder overwrites the starters."""
    starters = list(map(starter_of, exercises))
    for attempt in try_samples(starters, prepare(exercises, GPU_LESS, tools), seeds=1):
        if attempt.fault and attempt.mark.check != "toolkit":  # A student's may be newer.
            advice = "Restore the starter." if attempt.mark.passed else attempt.mark.explain()
            raise BadInput(f"{attempt.sample.file} {attempt.fault}. Nothing was written.\n{advice}")


def narrowed(course: Course, exercises: list[Exercise]) -> Course:
    terms = {exercise.name: course.terms[exercise.name] for exercise in exercises}
    return replace(course, exercises=exercises, terms=terms)


def read_files(root: Path, files: Iterable[Path]) -> Files:
    return {str(file.relative_to(root)): file.read_bytes() for file in files}


def own_files(exercise: Exercise, files: list[Path]) -> Files:
    return read_files(exercise.folder.parent, files)


def autograder_zip(exercises: list[Exercise], course: Course) -> bytes:
    """Returns synclab as pip installs it, with this course in place of the built-in one."""
    checks = read_files(paths.EXERCISES, harness_files())
    checks[EXPORT] = narrowed(course, exercises).as_json().encode()
    for exercise in exercises:
        checks |= own_files(exercise, exercise.checks)
    share = read_files(paths.ROOT, runtime_files())
    share |= {f"exercises/{name}": content for name, content in checks.items()}
    modules = [
        file for file in paths.PACKAGE.rglob("*.py") if paths.PACKAGE / "share" not in file.parents
    ]
    files = {name: (TEMPLATES / name).read_bytes() for name in SCRIPTS}
    files |= read_files(paths.PACKAGE.parent, sorted(modules))
    files |= {f"synclab/share/{name}": content for name, content in share.items()}
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return target.getvalue()


def students_files(exercise: Exercise, terms: Terms) -> Files:
    files = own_files(exercise, exercise.task)
    if exercise.hints():  # The task may link to the file, so it stays.
        hints = own_files(exercise, exercise.with_headers(exercise.folder / "hints.md"))
        files |= hints if terms.hints else {f"{exercise.name}/hints.md": NO_HINTS}
    shown = shown_check_files(exercise, terms.hidden_checks)
    files |= {str(file.relative_to(exercise.folder.parent)): text for file, text in shown.items()}
    return files


def students_course(course: Course) -> Course:
    """It is worth only what its checks can give, and does not name those that are hidden."""
    terms, withheld = dict(course.terms), {}
    for name, whole in course.terms.items():
        if whole.hidden_checks:
            shown = whole.shown_checks()
            points = round(sum(shown.values()), 2)
            terms[name] = replace(whole, points=points, checks=shown, hidden_checks=False)
            withheld[name] = round(whole.points - points, 2)
    return replace(course, terms=terms, withheld=withheld)


def front_page(course: Course, text: str) -> str:
    """The built-in README, with this course in place of the list of all exercises."""
    due = f"Due {course.due:%Y-%m-%d at %H:%M %Z}.\n\n" if course.due else ""
    table = f"{due}| Exercise | Points | For the written question |\n| --- | --- | --- |\n"
    for name, terms in course.terms.items():
        table += f"| [{name}]({name}/) | {terms.points:g} | {terms.written_points:g} |\n"
    text = re.sub(r"(?s)<!--exercises-->.*<!--/exercises-->\n", lambda _: table, text)
    if course.install_from:
        text = re.sub(r"(?m)(?<=^SYNCLAB=).*", lambda _: shlex.quote(course.install_from), text)
    text = text.replace("synclab check 1 ", f"synclab check {int(course.exercises[0].name[:2])} ")
    return text.replace("# Exercises\n", f"# {course.name}\n", 1)


def write_handout(exercises: list[Exercise], out: Path, tools: Toolchain, course: Course) -> None:
    root, course = paths.EXERCISES, narrowed(course, exercises)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not an empty folder, and what it holds could reach the students.")
    refuse_solved_starters(exercises, tools)
    files = read_files(root, harness_files()) | read_files(paths.TOOLS, runtime_files())
    files["CMakeLists.txt"] = (root / "CMakeLists.txt").read_bytes()
    files["README.md"] = front_page(course, (root / "README.md").read_text("utf-8")).encode()
    files[EXPORT] = students_course(course).as_json().encode()
    for exercise in exercises:
        files |= students_files(exercise, course.terms[exercise.name])
    contents = {out / "exercises" / name: content for name, content in files.items()}
    with new_files(contents | {out / "autograder.zip": autograder_zip(exercises, course)}):
        pass
