"""Handouts that students got from a release. The zips in tests/released are never edited."""

import re
import shutil
import zipfile

import pytest
import typer

from synclab import paths
from synclab.cli.check import check
from synclab.cli.options import Runtime
from synclab.errors import BadInput


def unpack(name, folder):
    with zipfile.ZipFile(paths.ROOT / "tests/released" / name) as archive:
        archive.extractall(folder)


@pytest.mark.usefixtures("can_compile")
@pytest.mark.parametrize(
    ("answer", "points"),
    [
        pytest.param("01_timer.cpp", 2, marks=pytest.mark.corpus),
        pytest.param("11_stream_dependency.cu", 4, marks=pytest.mark.corpus),
        ("21_scale.cu", 3),  # An instructor's own, with a hidden check.
    ],
)
def test_a_handout_of_format_1_still_checks(answer, points, tmp_path, monkeypatch, capsys):
    unpack("9df38c3_handout.zip", tmp_path)
    monkeypatch.chdir(tmp_path / "exercises")
    name = answer.partition(".")[0]
    with pytest.raises(typer.Exit):
        check([name], runtime=Runtime.gpu_less)
    said = capsys.readouterr().out
    assert re.search(rf"{name} +fail", said)
    assert "The lesson that explains" in said  # A check failed it, and not the compiler.

    shutil.copy(tmp_path / "solutions" / answer, name)
    check([name], runtime=Runtime.gpu_less)
    assert f"{points} of {points} points" in capsys.readouterr().out


def test_a_handout_from_before_the_race_checker_is_refused_with_the_remedy(tmp_path, monkeypatch):
    unpack("cacd80b.zip", tmp_path)
    monkeypatch.chdir(tmp_path / "handout/exercises")
    with pytest.raises(BadInput, match=r"Ask your instructor for a new one .* copy your answers"):
        check(runtime=Runtime.gpu_less)
