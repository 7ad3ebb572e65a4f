import re
import subprocess
import sys

import pytest

from synclab.paths import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("labs/*/README.md")]
PAGES += ROOT.glob("exercises/**/*.md")
HEADINGS = ["Predict", "Run it", "What we measured", "Why", "The one-line change"]
HEADINGS += ["In your own code", "On other hardware", "Questions"]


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


def test_a_stale_number_and_a_lost_line_of_code_are_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!--=summary 05-->\n\n- A launch blocks once 24 are queued.\n\n<!--=-->")
    assert "is stale" in update_docs("--check", "--no-figures", page).stderr
    assert update_docs("--no-figures", page).returncode == 0
    assert "blocks once 1,021 are queued" in page.read_text()
    page.write_text("<!--=code common/gate.cpp | no such line-->\n<!--=-->")
    assert "0 lines of common/gate.cpp" in update_docs("--no-figures", page).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^)]+)\)", prose(page)):
        if not link.startswith("https://"):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_marker_has_its_line_to_itself(page):
    for line in prose(page).splitlines():
        assert "<!--=" not in line or re.fullmatch(r"<!--=((?!<!--).)*-->", line)


@pytest.mark.parametrize("lab", sorted(ROOT.glob("labs/[0-9]*")), ids=lambda lab: lab.name)
def test_a_lesson_has_every_part_and_quotes_only_real_code(lab):
    text = (lab / "README.md").read_text()
    assert re.findall(r"^## (.*)", text, re.MULTILINE) == HEADINGS
    assert text.count("```cpp") == text.count("<!--=code ") > 0
    assert "docs/figures/" in text
    assert "<details>" in text
