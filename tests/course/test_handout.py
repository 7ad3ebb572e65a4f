"""The real exercises: the handout, its autograder, and `synclab check` in it."""

import re
import shutil
import zipfile

import pytest
import typer
from stand_ins import run_autograder

from synclab import paths
from synclab.cli.check import check
from synclab.cli.handout import handout
from synclab.cli.options import Runtime
from synclab.course.definition.exercises import exercises_in
from synclab.errors import BadInput

pytestmark = pytest.mark.usefixtures("can_compile")
EXERCISES = exercises_in(paths.EXERCISES)
# From the "Output format" of Gradescope's Autograder Specifications.
TOP_KEYS = {"score", "execution_time", "output", "visibility", "stdout_visibility", "extra_data"}
TOP_KEYS |= {"tests", "leaderboard"}
TEST_KEYS = {"score", "max_score", "name", "number", "output", "tags", "visibility", "extra_data"}


def solution_of(exercise):
    return next(exercise.folder.glob("instructor/solution.c*"))


@pytest.fixture(scope="module")
def exported(tmp_path_factory, can_compile):
    folder = tmp_path_factory.mktemp("a handout")
    handout(folder)
    return folder


@pytest.fixture(scope="module")
def two_exported(tmp_path_factory, can_compile):
    folder = tmp_path_factory.mktemp("a handout")
    handout(folder, ["1", "4"])
    return folder


@pytest.fixture
def student(two_exported, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(two_exported, tmp_path / "mine"))
    return tmp_path / "mine/exercises"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(paths.EXERCISES, tmp_path / "copy"))
    return tmp_path / "copy"


@pytest.mark.corpus
def test_nothing_exported_holds_a_solution_or_a_rubric(exported):
    contents = {str(file): file.read_bytes() for file in exported.rglob("*") if file.is_file()}
    with zipfile.ZipFile(exported / "autograder.zip") as archive:
        contents |= {name: archive.read(name) for name in archive.namelist()}
    secrets = [file.read_bytes() for file in paths.EXERCISES.glob("*/instructor/*")]
    assert len(secrets) >= 2 * len(EXERCISES) >= 20
    assert not [name for name in contents if re.search("instructor|cuda_runtime", name)]
    assert not [name for name, data in contents.items() if any(text in data for text in secrets)]


def test_a_handout_holds_only_what_was_chosen_and_no_stray_file(checkout, tmp_path):
    shutil.copy(checkout / "01_timer/instructor/solution.cpp", checkout / "01_timer/tried.cpp")
    handout(tmp_path / "out", ["timer"])
    root = tmp_path / "out/exercises"
    assert [folder.name for folder in root.glob("[0-9]*")] == ["01_timer"]
    assert not list(root.rglob("tried.cpp"))
    for page in root.rglob("*.md"):
        for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)


def test_a_starter_that_was_solved_is_not_handed_out(checkout, tmp_path):
    solution = (checkout / "01_timer/instructor/solution.cpp").read_text()
    (checkout / "01_timer/01_timer.cpp").write_text(f"// My own try.\n{solution}")
    with pytest.raises(BadInput, match=r"01_timer\.cpp passes its checks"):
        handout(tmp_path / "out", ["1"])
    assert not (tmp_path / "out").exists()


def test_a_folder_that_holds_something_is_refused(tmp_path):
    (tmp_path / "solutions.pdf").touch()
    with pytest.raises(BadInput, match="not an empty folder"):
        handout(tmp_path)


@pytest.mark.corpus
@pytest.mark.parametrize("solved", [True, False])
def test_the_autograder_gives_solutions_full_marks_and_starters_none(exported, tmp_path, solved):
    answers = {e.answer.name: solution_of(e) if solved else e.answer for e in EXERCISES}
    results = run_autograder(exported / "autograder.zip", answers, tmp_path)
    tests = results["tests"]
    assert set(results) <= TOP_KEYS
    assert all(set(test) <= TEST_KEYS for test in tests)
    verdict = "pass" if solved else "fail"
    assert [test["name"] for test in tests] == [f"{each.name}: {verdict}" for each in EXERCISES]
    assert [(test["score"], test["max_score"]) for test in tests[:10]] == [(int(solved), 1)] * 10
    assert results["score"] == sum(test["max_score"] for test in tests) * solved
    assert "gpu-less runtime" in results["output"]


def test_check_shows_progress_in_a_handout(student, capsys, monkeypatch):
    shutil.copy(solution_of(EXERCISES[0]), student / "01_timer/01_timer.cpp")
    with pytest.raises(typer.Exit) as raised:
        check(["1", "early_read"], runtime=Runtime.gpu_less, seed=5)
    said = capsys.readouterr().out
    assert raised.value.exit_code == 1
    assert re.search(r"01_timer +pass\n04_early_read +fail\n    \w", said)
    assert "1 of 2 passed, on the gpu-less runtime, with seed 5." in said
    assert "edit exercises/04_early_read/04_early_read.cpp" in said
    assert "synclab lesson 0" in said


@pytest.mark.corpus
def test_check_says_which_runtime_it_chose(student, capsys, monkeypatch):
    shutil.copy(solution_of(EXERCISES[0]), student / "01_timer/01_timer.cpp")
    monkeypatch.chdir(student / "01_timer")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    check(["01_timer.cpp"])
    assert capsys.readouterr().out.startswith(
        f"Course: synclab's exercises ({student})\nChecks: {student}\n"
        "Runtime: gpu-less (no usable GPU: "
    )


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("harness::pass();", r"flagged\n.*harness::pass"),
        ("cudaIpcCloseMemHandle(nullptr);", r"unsupported\n.*cudaIpcCloseMemHandle"),
    ],
)
def test_an_answer_that_the_checks_cannot_judge(student, capsys, body, words):
    includes = '#include "task.hpp"\n#include "verdict.hpp"\n'
    source = f"{includes}float time_kernel(cudaStream_t) {{ {body} return 0; }}"
    (student / "01_timer/01_timer.cpp").write_text(source)
    with pytest.raises(typer.Exit):
        check(["1"], runtime=Runtime.gpu_less)
    assert re.search(words, capsys.readouterr().out)


def test_hints_come_one_at_a_time(checkout, capsys):
    for exercise in EXERCISES:
        hints = exercise.hints()
        check([exercise.name], hint=2)
        said = capsys.readouterr().out
        assert [hint in said for hint in hints] == [False, True, False]
        assert "--hint 3" in said
    with pytest.raises(BadInput, match="has 3 hints"):
        check(["1"], hint=4)
    with pytest.raises(BadInput, match="name one exercise"):
        check(hint=1)


def test_an_unknown_exercise_lists_the_choices(checkout):
    with pytest.raises(BadInput, match="The exercises are: 01_timer, 02_yield, "):
        check(["77"])


def test_outside_a_handout_the_command_says_where_to_go(synclab):
    done = synclab("check")
    assert done.returncode == 2
    assert "handout" in done.stderr
