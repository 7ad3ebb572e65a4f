import re
import subprocess
import sys

import pytest

from synclab.paths import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("labs/*/README.md")]
PAGES += ROOT.glob("exercises/**/*.md")


def update_docs(*arguments):
    command = [sys.executable, ROOT / "docs/generator/update_docs.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_numbers_figures_and_code_are_current():
    done = update_docs("--check")
    assert done.returncode == 0
    assert done.stderr == ""


@pytest.mark.corpus
def test_a_stale_number_and_a_lost_line_of_code_are_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!--=summary 05-->\n\n- A launch blocks once 24 are queued.\n\n<!--=-->")
    assert "is stale" in update_docs("--check", "--no-figures", page).stderr
    assert update_docs("--no-figures", page).returncode == 0
    assert re.search(r"blocks once 1,0\d\d are queued", page.read_text())
    page.write_text("<!--=code common/gate.cpp | no such line-->\n<!--=-->")
    assert "0 lines of common/gate.cpp" in update_docs("--no-figures", page).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^)]+)\)", prose(page)):
        if not link.startswith("https://") and not link.endswith(".png"):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_every_figure_that_a_page_shows_or_links_is_drawn():
    figures = {
        (page.parent / link).resolve()
        for page in PAGES
        for link in re.findall(r"\]\((?!https://)([^)]+\.png)\)", prose(page))
    }
    assert figures
    assert sorted(figure.name for figure in figures if not figure.exists()) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_marker_has_its_line_to_itself(page):
    for line in prose(page).splitlines():
        assert "<!--=" not in line or re.fullmatch(r"<!--=((?!<!--).)*-->", line)
