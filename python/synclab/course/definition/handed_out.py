"""What a handout holds of an exercise's checks. The grader shows an answer no more than that."""

import os
import re
from pathlib import Path

from synclab.course.definition.check_blocks import without_blocks
from synclab.course.definition.exercises import INCLUDE, Exercise


def shown_check_files(exercise: Exercise, hidden: list[str] | bool) -> dict[Path, bytes]:
    """Gives task.hpp, check.cpp less its hidden blocks, and the headers that those include."""
    checks, wanted = exercise.folder / "check.cpp", [exercise.folder / "task.hpp"]
    files = {}
    if hidden is not True and checks.is_file():
        text = without_blocks(checks.read_bytes().decode(errors="surrogateescape"), hidden or [])
        files[checks] = text.encode(errors="surrogateescape")
        names = re.findall(INCLUDE, text.removeprefix("\ufeff"))
        wanted += [Path(os.path.normpath(exercise.folder / name)) for name in names]
    headers = exercise.with_headers(*(file for file in wanted if file in exercise.checks))
    return files | {file: file.read_bytes() for file in headers if file != checks}
