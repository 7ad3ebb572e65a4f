"""course.toml, and the rule by which a course is found. Nothing here is compiled."""

import json
import random
import shutil
import sys
from datetime import datetime, timedelta, timezone

import pytest

from synclab import paths
from synclab.course.definition.check_blocks import blocks_in, without_blocks
from synclab.course.definition.course import find_course
from synclab.course.definition.exercises import AnswerLimits, Exercise, exercises_in
from synclab.course.definition.marks import Mark
from synclab.course.gradescope import results
from synclab.course.handout import students_course
from synclab.errors import BadInput

CHECKS = "CHECK(small) {}\nCHECK(large) {}\nCHECK(empty) {}\n"
SETTINGS = """name = "Études 101"
due = 2030-01-31T23:59:00+01:00

[exercises.30_own]
points = 10
checks = { large = 5 }
written_points = 2.5
hidden_checks = ["large"]
time_limit_s = 30
memory_limit_mib = 2048

[exercises.02_yield]
"""


@pytest.fixture
def course_of(tmp_path):
    (tmp_path / "30_own").mkdir()
    (tmp_path / "30_own/check.cpp").write_text(CHECKS)

    def read(settings):
        content = settings if isinstance(settings, bytes) else settings.encode()
        (tmp_path / "course.toml").write_bytes(content)
        return find_course(tmp_path)

    return read


def mark(verdict, exercise="30_own", check="x", **parts):
    return Mark(exercise, "gpu-less", verdict, check, "What was seen.", parts=parts)


def names(exercises):
    return [exercise.name for exercise in exercises]


@pytest.mark.parametrize(
    "saved",
    [SETTINGS.encode(), SETTINGS.encode("utf-8-sig"), SETTINGS.replace("\n", "\r\n").encode()],
)
def test_a_course_mixes_its_own_exercises_with_built_in_ones(course_of, tmp_path, saved):
    course = course_of(saved)
    assert course.exercises == [
        Exercise(tmp_path / "30_own", AnswerLimits(time_limit_s=30, memory_limit_mib=2048)),
        Exercise(paths.EXERCISES / "02_yield"),
    ]
    assert course.terms["30_own"].checks == {"small": 2.5, "large": 5, "empty": 2.5}
    assert [course.points("30_own"), course.points("02_yield")] == [10, 1]
    assert [course.written_points("30_own"), course.written_points("02_yield")] == [2.5, 0]
    assert course.due == datetime(2030, 1, 31, 22, 59, tzinfo=timezone.utc)
    assert course.describe() == (
        f"Course: Études 101 ({tmp_path})\nChecks: {tmp_path} and {paths.EXERCISES}"
    )


def test_a_course_with_no_name_has_its_folders(course_of, tmp_path):
    assert course_of("name = ' '\n[exercises.30_own]").name == tmp_path.name


def test_a_day_with_no_time_ends_at_local_midnight(course_of):
    due = course_of("due = 2030-01-31\n[exercises.30_own]").due
    assert due + timedelta(seconds=1) == datetime(2030, 2, 1).astimezone()


OWN = "[exercises.30_own]\n"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (f"nmae = 'x'\n{OWN}", "no key 'nmae'. Did you mean name?"),
        (f"{OWN}pionts = 2", "[exercises.30_own]: there is no key 'pionts'. Did you mean points?"),
        ("[exercises.01-timer]", "no exercise '01-timer'. Did you mean 01_timer?"),
        (f"{OWN}checks.larg = 1", "no check 'larg'. Did you mean large?"),
        (f"{OWN}hidden_checks = ['big']", "no check 'big'. Choose from: small, large, empty"),
        (f"{OWN}hidden_checks = 'large'", "must be true, or a list"),
        (f"{OWN}points = -1", "points must be a number of points, 0 or more, and not -1"),
        (f"{OWN}points = nan", "and not nan"),
        (f"{OWN}points = true", "and not True"),
        (f"{OWN}written_points = '2'", "written_points must be a number"),
        (f"{OWN}points = 3\nchecks.large = -1", "large must be a number"),
        (f"{OWN}points = 3\nchecks.large = 4", "add up to 4 points, and points is 3"),
        (f"{OWN}points = 4\nchecks = {{small=1, large=1, empty=1}}", "add up to 3 points"),
        (f"{OWN}checks.large = 4", "give points to small, empty too"),
        ("[exercises.01_timer]\nchecks.waits = 1", "all or nothing"),
        ("[exercises.01_timer]\nhidden_checks = ['waits']", "all or nothing"),
        (f"{OWN}time_limit_s = 7", "time_limit_s must be a whole number from 8 to 600: not 7"),
        (f"{OWN}time_limit_s = 601", "not 601"),
        (f"{OWN}time_limit_s = 9.5", "not 9.5"),
        (f"{OWN}memory_limit_mib = '2G'", "memory_limit_mib must be a whole number from 512"),
        (f"{OWN}memory_limit = 1024", "Did you mean memory_limit_mib?"),
        (f"{OWN}hints = 'no'", "hints must be true or false"),
        (f"due = '1/2/2030'\n{OWN}", "due must be like"),
        (f"{OWN}due = 2030-01-31", "no key 'due'"),
        ("exercises = ['01_timer']", "exercises must be tables"),
        ("exercises.01_timer = 2", "01_timer must be a table"),
        ("", "lists no exercises"),
        (f"{OWN}points = 1,5", "line 2"),
        (f"{OWN}{OWN}", "twice"),
        (SETTINGS.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(course_of, tmp_path, settings, words):
    with pytest.raises(BadInput) as raised:
        course_of(settings)
    assert str(raised.value).startswith(f"{tmp_path / 'course.toml'}: ")
    assert words in str(raised.value)


def test_a_folder_that_is_no_exercise_is_told_what_it_needs(course_of, tmp_path):
    (tmp_path / "scan").mkdir()
    with pytest.raises(BadInput, match=r"scan needs a check\.cpp, and a name such as"):
        course_of("[exercises.scan]")


def test_python_3_10_is_told_what_to_install(course_of, monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 10))
    monkeypatch.setitem(sys.modules, "tomli", None)
    with pytest.raises(BadInput, match="-m pip install tomli"):
        course_of(OWN)


def test_points_are_earned_check_by_check(course_of):
    earned = course_of(SETTINGS).earned
    assert earned(mark("pass")) == 10
    assert earned(mark("fail", small=True, large=True, empty=False)) == 7.5
    assert earned(mark("fail", small=True, large=True, empty=True)) == 0
    assert earned(mark("fail", renamed=True)) == earned(mark("missing")) == 0
    assert earned(mark("fail", "02_yield", waits=True)) == 0


@pytest.mark.parametrize("seed", range(30))
def test_whatever_the_points_the_autograder_gives_them_and_hides_what_is_hidden(course_of, seed):
    chance = random.Random(seed)
    checks = ["small", "large", "empty"]
    given = {name: chance.randrange(40) / 10 for name in chance.sample(checks, chance.randrange(3))}
    points = round(sum(given.values()) + chance.randrange(1, 50) / 10, 1)
    hidden = chance.sample(checks, chance.randrange(4))
    lines = [f"points = {points}", f"hidden_checks = {hidden}"]
    course = course_of(OWN + "\n".join(lines + [f"checks.{k} = {v}" for k, v in given.items()]))
    parts = {name: chance.random() < 0.6 for name in checks}
    answer = mark("pass" if all(parts.values()) else "fail", **parts)

    share = (points - sum(given.values())) / (3 - len(given))
    due = sum(given.get(name, share) for name in checks if parts[name])
    report = results([answer], 0, course)
    tests = report["tests"]
    assert report["score"] == pytest.approx(due, abs=0.006)
    assert sum(test["score"] for test in tests) == pytest.approx(report["score"])
    assert sum(test["max_score"] for test in tests) == pytest.approx(points)
    assert all(0 <= test["score"] <= test["max_score"] + 0.011 for test in tests)
    shown = json.dumps([report["output"], *(t for t in tests if t["visibility"] == "visible")])
    assert ("What was seen" in shown) == (not hidden)
    handed = students_course(course)
    assert handed.points("30_own") + handed.withheld.get("30_own", 0) == pytest.approx(points)
    assert not [name for name in hidden if name in shown + handed.as_json()]


@pytest.mark.parametrize("answer", [mark("fail", check="compile"), mark("inconclusive")])
def test_an_answer_that_was_not_checked_is_told_so_even_if_checks_are_hidden(course_of, answer):
    visible, _ = results([answer], 0, course_of(SETTINGS))["tests"]
    assert visible["visibility"] == "visible"
    assert visible["output"] == answer.explain()


def test_an_export_reads_back_the_same(course_of, tmp_path):
    course = course_of(SETTINGS)
    (tmp_path / "course.toml").unlink()
    (tmp_path / "harness").mkdir()
    (tmp_path / "course.json").write_text(course.as_json())
    again = find_course(tmp_path)
    assert again.name == course.name
    assert again.due == course.due
    assert again.terms == course.terms
    assert again.exercises == course.exercises[:1]  # A student may delete a folder.
    for text, words in (("{", "is damaged"), ('{"format": 3}', "newer synclab")):
        (tmp_path / "course.json").write_text(text)
        with pytest.raises(BadInput, match=words):
            find_course(tmp_path)


def test_the_named_course_comes_first_then_the_nearest_then_the_built_in(
    course_of, tmp_path, tmp_path_factory, monkeypatch
):
    course_of(SETTINGS)
    monkeypatch.chdir(tmp_path / "30_own")
    assert find_course(None).folder == tmp_path
    assert find_course(paths.ROOT).folder == paths.EXERCISES
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert find_course(None).folder == paths.EXERCISES
    assert find_course(tmp_path / "course.toml").folder == tmp_path
    for folder, words in (("30_own", r"has no course\.toml"), ("lost", "is not a folder")):
        with pytest.raises(BadInput, match=words):
            find_course(tmp_path / folder)


def test_the_built_in_course_takes_an_exercise_that_a_user_copied_in(tmp_path):
    root = shutil.copytree(paths.EXERCISES, tmp_path / "exercises")
    shutil.copytree(root / "01_timer", root / "42_mine")
    course = find_course(tmp_path)
    assert names(course.exercises) == names(exercises_in(root))
    assert [course.points(name) for name in names(course.exercises)[:10]] == [1] * 10
    assert course.points("42_mine") == 1


def test_an_instructors_course_holds_only_what_it_lists(course_of, tmp_path):
    shutil.copytree(paths.EXERCISES / "01_timer", tmp_path / "01_timer")
    shutil.copytree(paths.EXERCISES / "01_timer", tmp_path / "02_mine")
    course = course_of("[exercises.01_timer]\n[exercises.02_yield]\n[exercises.02_mine]")
    assert course.choose(["1"])[0].folder == tmp_path / "01_timer"
    assert names(course.choose(["02_mine/", "yield"])) == ["02_yield", "02_mine"]
    with pytest.raises(BadInput, match="'2' could be 02_yield or 02_mine"):
        course.choose(["2"])
    with pytest.raises(BadInput, match="there is no exercise 'own'"):
        course.choose(["own"])


DECOYS = [
    "// CHECK(no) { }\n\n",
    "/* CHECK(no) {\n*/\n\n",
    'auto text = "CHECK(no) { \\" }";\n',
    'auto raw = R"x(")}\nCHECK(no) {)x";\n',
    "char open = '{', quote = '\"', tick = '\\'';\n",
    "int big = 1'000, brace = '}';\n",
    "#define OPEN \\\n CHECK(no) {\n",
    "#if 0\nCHECK(no) {}\n#endif\n",
    "if (true) { CUDA_CHECK(no); }\n",
]


@pytest.mark.parametrize("seed", range(30))
def test_a_hidden_block_goes_whole_with_its_comment_and_nothing_else_does(seed):
    chance = random.Random(seed)
    newline = chance.choice(["\n", "\r\n"])
    pieces = []
    for name in "abcd":
        comment = chance.choice(["", f"// About {name}.\n// More.\n", f"/* About\n{name} */\n"])
        head = chance.choice([f"CHECK({name}) {{", f"CHECK( {name} )  // Why.\n{{"])
        block = f"{comment}{head}\n{''.join(chance.sample(DECOYS, 3))}}}  // End of {name}.\n"
        pieces += [("", chance.choice(DECOYS)), (name, block)]
    hidden = chance.sample("abcd", 2)
    text = "".join(piece for _, piece in pieces).replace("\n", newline)
    kept = "".join(piece for name, piece in pieces if name not in hidden).replace("\n", newline)
    assert list(blocks_in(text)) == list("abcd")
    assert without_blocks(text, hidden) == kept


def test_a_block_that_does_not_close_is_named(course_of, tmp_path):
    (tmp_path / "30_own/check.cpp").write_text("CHECK(open) { {}")
    with pytest.raises(BadInput, match=r"check\.cpp: the braces of CHECK\(open\) do not close"):
        course_of(OWN)
