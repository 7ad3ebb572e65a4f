"""The lessons form one course: each opens, closes, defines its terms and prepares its exercises."""

import re
from collections import Counter

import pytest
from docs.terms import GLOSSARY, first_uses, terms, unlinked_terms

from synclab.lessons.path import exercise_number, lessons, stated
from synclab.paths import EXERCISES, ROOT

HEADINGS = ["Predict", "Run it", "What we measured", "Why", "The one-line change"]
HEADINGS += ["In your own code", "On other hardware", "Questions", "Next"]
CALL = re.compile(r"\b(cuda[A-Z]\w+|atomic[A-Z]\w+|__(?:sync|threadfence|shfl)\w+)\s*\(")
PATH = [lesson for lesson in lessons() if not lesson.is_side_trip]
each_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.name)
each_lab = pytest.mark.parametrize("lesson", PATH, ids=lambda lesson: lesson.name)


def section(lesson, heading):
    return re.search(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", lesson.file.read_text())[1]


def read_by(lesson):
    """Returns the text of a lesson and of those before it. No side trip counts as read."""
    last = next(it for it in PATH if it is lesson or lesson in it.side_trips)
    return "".join(it.file.read_text() for it in [*PATH[: PATH.index(last) + 1], lesson])


def test_the_path_has_every_lab_and_three_side_trips():
    assert [it.name for it in PATH] == sorted(lab.name for lab in ROOT.glob("labs/[0-9]*"))
    assert {it.name for it in lessons() if it.is_side_trip} == {"kernels", "pytorch", "profile"}


@each_lesson
def test_a_lesson_opens_with_what_it_assumes_gives_and_takes(lesson):
    assert stated(lesson.file, "Assumes")
    assert stated(lesson.file, "You will be able to")
    assert lesson.takes


@each_lab
def test_a_lesson_assumes_only_earlier_ones(lesson):
    assumed = re.findall(r"\.\./(\d\d)_", stated(lesson.file, "Assumes"))
    assert all(key < lesson.key for key in assumed)


@each_lesson
def test_a_lesson_closes_with_its_exercises_and_the_next(lesson):
    assert re.findall(r"(?m)^## (.*)", lesson.file.read_text())[-1] == "Next"
    closing = section(lesson, "Next")
    listed = re.findall(r"\*\*Exercise (\d+):", closing)
    assert listed == list(map(exercise_number, lesson.exercises))
    assert not lesson.following or f"{lesson.following.name}/README.md)" in closing


@each_lab
def test_a_labs_lesson_has_every_part(lesson):
    headings = re.findall(r"(?m)^## (.*)", lesson.file.read_text())
    # The first lesson runs code before it asks anything.
    assert headings == (HEADINGS[1::-1] + HEADINGS[2:] if lesson is PATH[0] else HEADINGS)
    assert "docs/figures/" in section(lesson, "What we measured")
    assert re.search(r"(?m)^```diff\n(.*\n)*?[+-] ", section(lesson, "The one-line change"))
    predict = section(lesson, "Predict")
    assert len(re.findall(r"(?m)^\d\. ", predict)) == predict.count("<details>") > 0


@pytest.mark.parametrize(
    "lesson",
    [it for it in lessons() if "```python" in section(it, "Run it")],
    ids=lambda lesson: lesson.name,
)
def test_the_python_that_explores_a_recording_runs(lesson, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"(?s)```python\n(.*?)```", section(lesson, "Run it"))[1], {})
    assert capsys.readouterr().out.count("\n") >= 5


@each_lesson
def test_a_lesson_has_something_to_run_with_no_gpu(lesson):
    assert re.search(r"synclab (try|report) |```python", section(lesson, "Run it"))


def test_each_exercise_belongs_to_one_lesson():
    owned = Counter(file.parent.name for lesson in lessons() for file in lesson.exercises)
    assert owned == Counter(folder.name for folder in EXERCISES.glob("[0-9]*"))


def test_the_list_of_exercises_follows_the_path():
    rows = re.findall(
        r"(?m)^\| `(\d\w+)` \|.*\| `(\w+)` \|$", (EXERCISES / "README.md").read_text()
    )
    assert rows == [(file.parent.name, it.name) for it in lessons() for file in it.exercises]


@each_lesson
def test_each_cuda_call_of_a_solution_has_been_taught(lesson):
    taught = set(re.findall(r"\w+", read_by(lesson)))
    for readme in lesson.exercises:
        (solution,) = readme.parent.glob("instructor/solution.c*")
        calls = set(CALL.findall(solution.read_text()))
        assert calls
        assert calls - taught == set(), readme.parent.name


@each_lesson
def test_a_term_links_to_the_glossary_at_its_first_use(lesson):
    assert unlinked_terms(lesson.file.read_text()) == []


def test_a_late_link_is_caught_and_code_is_no_use():
    link = "[stream](glossary.md#stream)"
    assert unlinked_terms(f"Two streams, and a {link}.") == ["Stream"]
    assert unlinked_terms(f"# A stream\n\n`stream`, a {link} and a stream.") == []
    assert unlinked_terms("A host\nfunction.") == ["Host function"]


def test_the_glossary_defines_each_term_once_and_only_terms_in_use():
    assert len(terms()) == len({term.lower() for term in terms()})
    assert len(re.findall(r"(?m)^### .+\n\n[^#\n]", GLOSSARY.read_text())) == len(terms())
    used = {term for lesson in lessons() for term in first_uses(lesson.file.read_text())}
    assert used == set(terms())


def test_every_diagram_is_shown():
    text = "".join(lesson.file.read_text() for lesson in lessons())
    shown = set(re.findall(r"diagrams/(\w+\.svg)\)", text))
    assert shown == {file.name for file in ROOT.glob("docs/diagrams/*")}
