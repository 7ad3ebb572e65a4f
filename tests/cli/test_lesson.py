"""`synclab lesson`."""

import re
from pathlib import Path

import pytest

from synclab import paths
from synclab.lessons.terminal import number_links, show_lesson

PAGES = [*sorted(paths.ROOT.glob("labs/*/README.md")), paths.ROOT / "docs/pytorch.md"]


def letters(text):
    return re.sub(r"\]\(\S+\)|[^a-zA-Z]", "", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name)
def test_answers_are_held_back_until_asked_for(page, capsys):
    answers = re.findall(r"</summary>(.*?)</details>", page.read_text(), re.DOTALL)
    assert answers
    for asked in (False, True):
        show_lesson(page, asked, "synclab lesson 3")
        said = capsys.readouterr().out
        assert {letters(answer) in letters(said) for answer in answers} == {asked}
        assert ("For the answers: synclab lesson 3 --answers" in said) != asked
        assert "<details" not in said


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name)
def test_every_link_is_listed_whole_and_leads_somewhere(page, capsys):
    show_lesson(page, True, "")
    said = capsys.readouterr().out
    listed = dict(re.findall(r"(?m)^(\[\d+\]) (/.*|https://.*)$", said))
    assert all(said.count(number) > 1 for number in listed)
    files = {Path(target.partition("#")[0]) for target in listed.values() if target[0] == "/"}
    links = re.findall(r"\]\((\.[^)#]+|minimal\.cu)", page.read_text())
    assert links
    assert {(page.parent / link).resolve() for link in links} <= files
    assert all(file.exists() for file in files)


def test_code_is_no_link_and_a_target_is_numbered_once(tmp_path):
    code = "`a[i](x)`\n```cpp\n[&](int) {}\n```\n"
    text = f"{code}[`one`](../a.md#b) ![two\nlines](c.png) [here](#d) [again](../a.md#b)"
    assert number_links(text, tmp_path / "lab/page.md") == (
        f"{code}`one` \\[1\\] Figure: two\nlines \\[2\\] here \\[3\\] again \\[1\\]",
        [f"{tmp_path}/a.md#b", f"{tmp_path}/lab/c.png", f"{tmp_path}/lab/page.md#d"],
    )


def test_the_command_takes_the_flag_that_it_names(synclab):
    assert "For the answers: synclab lesson 3 --answers" in synclab("lesson", "3").stdout
    assert "They read 11 units." in synclab("lesson", "3", "--answers").stdout
