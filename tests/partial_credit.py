"""The answers of the exercises that give partial credit, and the checks that each must fail."""

import re

from synclab import paths
from synclab.course.definition.exercises import exercises_in
from synclab.course.judging.proof import samples_of

EXERCISES = [exercise for exercise in exercises_in(paths.EXERCISES) if exercise.check_names()]
SAMPLES = [sample for exercise in EXERCISES for sample in samples_of(exercise)]


def name_of(sample):
    return f"{sample.exercise.name}/{sample.file.stem}"


def listed_failures(source):
    """The checks that an answer's first line names, as in `// Fails: returns, reuse`."""
    listed = re.match(r"// Fails: (.*)", source)
    return listed[1].split(", ") if listed else []


def due(sample):
    """Whether it passes each check. A starter earns nothing."""
    failures = listed_failures(sample.file.read_text())
    names = sample.exercise.check_names()
    return {name: sample.role != "starter" and name not in failures for name in names}
