"""The course's pages, as files."""

import html
import posixpath
import re
import shutil
from urllib.parse import unquote

import pytest

from synclab import paths
from synclab.catalog import labs, table
from synclab.errors import BadInput
from synclab.lessons.links import Links
from synclab.lessons.page import Page
from synclab.lessons.path import lessons
from synclab.lessons.readings import Readings
from synclab.lessons.site import site_files
from synclab.report import section_of, write_report
from synclab.results.loading import load_run
from synclab.templating import environment

FORMAT_1 = paths.ROOT / "tests/results/format_1"
HOSTILE = "<script>alert(1)</script> ![x](https://example.com/x.png) [y](z) </details>"
FIGURE = "../../docs/figures/05_launch_overhead_split.png"
LESSON = f"""# 05: Launches

## Predict

1. How many?

   <details><summary>Answer</summary>

   Many. See [the figure]({FIGURE}) and [the summary](#what-we-measured).

   </details>

## What we measured

![Splitting]({FIGURE})

<!--=summary 05-->

- As it was recorded.

<!--=-->

It took 3 µs.

## Why

On the recorded
H100 it took 4 µs.
"""


def readings_of(run):
    sheets = (sheet for name in run.labs for sheet in section_of(run, name).sheets)
    return Readings(run, {sheet.name: sheet for sheet in sheets})


def faults_in_links(files, elsewhere):
    """`elsewhere` has the other names in the report's folder."""
    pages = {name: text.decode() for name, text in files.items() if name.endswith(".html")}
    for name, page in pages.items():
        for link in map(html.unescape, re.findall(r'<[^<>]* (?:href|src)="([^"]*)"', page)):
            path, _, anchor = unquote(link).partition("#")
            target = posixpath.normpath(posixpath.join(name, "..", path)) if path else name
            if link.startswith(("https://", "data:")) or target in elsewhere:
                continue
            if target not in files or (anchor and f'id="{anchor}"' not in pages[target]):
                yield f"{name}: {link}"


@pytest.fixture
def body(monkeypatch):
    """Renders Markdown as if it were lesson 05's."""

    def render(text, run):
        monkeypatch.setattr("synclab.lessons.document.text_of", lambda _: text)
        file, readings = paths.ROOT / "labs/05_launch_overhead/README.md", readings_of(run)
        parts = environment({}).get_template("course_parts.html").module
        page = Page(file, Links(file, "05.html", readings), readings, parts)
        return str(page.body("05_launch_overhead"))

    return render


def test_a_whole_run_gives_every_page_with_no_dead_link_and_no_local_path(h100):
    readings = readings_of(h100)
    files = site_files(readings)
    names = [lesson.name for lesson in lessons() if not lesson.is_side_trip]
    for name in [*names, "glossary", "symptoms", "threads/a", "pytorch", "kernels"]:
        assert f"lessons/{name}.html" in files
    figures = (f"figures/{name}.png" for name in readings.sheets)
    assert list(faults_in_links(files, {"index.html", *figures})) == []
    for name, content in files.items():
        assert f"{paths.ROOT}/labs".encode() not in content, name
        assert b'src="http' not in content, name
        assert b"Your run:" not in content, name
    for name in names:
        assert b"<a>" not in files[f"lessons/{name}.html"], f"{name} links to what has no page"


def test_the_readers_numbers_replace_the_recordings_and_each_has_its_label(body, small_run):
    run = load_run(small_run(change=lambda file: file["context"].update(gpu_name="RTX 4090")))
    run.lab("05_launch_overhead").case("depth").metrics["queued"] = [777]
    predict, measured, why = body(LESSON, run).split("<h2")[1:]
    for part in predict, measured:
        yours = "".join(re.findall(r"(?s)Your run: RTX 4090(.*?)<details", part))
        recorded = "".join(re.findall(r"(?s)Compare with the recorded H100(.*?)</details>", part))
        assert "777" in yours
        assert 'src="../figures/05_launch_overhead_split.png"' in yours
        assert "As it was recorded" not in yours
        assert "As it was recorded" in recorded
        assert 'src="files/docs/figures/05_launch_overhead_split.png"' in recorded
    assert re.search(r"About the recorded H100, not this run</p>\s*<p>It took 3 µs", measured)
    assert '<p class="of-recording">On the recorded' in why


def test_a_run_without_the_lab_says_so_and_shows_the_recording_as_such(body, small_run):
    run = load_run(small_run(labs=["04_query_vs_sync"]))
    page = body(LESSON, run)
    assert page.count("Not measured in your run.") == 4
    assert page.count("Recorded H100, not your run") == 4
    assert "Your run:" not in page
    run.failures["05_launch_overhead"] = "it hung"
    assert "05_launch_overhead failed in your run" in body(LESSON, run)


def test_spoiled_times_carry_their_warning_into_the_lesson(body, small_run):
    run = load_run(small_run(change=lambda file: file["context"].update(gpu_pause_us="2100")))
    assert "GPU was shared" in body(LESSON, run)


def test_a_lesson_with_no_conventions_still_gets_its_figures_and_summaries(body, small_run):
    text = "No title.\n\n## Predict\n\n1. What?\n\n<!--=code gone | x-->\n<!--=-->\n\n<!--=odd-->\n"
    page = body(f"{text}```no-such-language\nx\n```\n[gone](gone.md)", load_run(small_run()))
    assert "More from your run" in page
    assert page.count('<img src="../figures/') == len(labs()["05_launch_overhead"].charts)
    assert "1,021" in page
    assert "<a>gone</a>" in page


def test_no_text_becomes_html_and_nothing_outside_the_project_is_linked(body, small_run, tmp_path):
    def rename(document):
        document["context"]["gpu_name"] = HOSTILE
        for row in document["benchmarks"]:
            row |= {"error_occurred": True, "error_message": HOSTILE}

    (tmp_path / "mine.txt").write_text("mine")
    claims = "".join(f"<!--=claims {letter}-->\n<!--=-->\n" for letter in "ABCDE")
    text = (
        f"{LESSON}\n{claims}\n<script>b()</script>\n\n<b onclick=c()> [mine]({tmp_path}/mine.txt)"
    )
    page = body(text, load_run(small_run(labs=["02_schedule_modes"], change=rename)))
    assert "[y](z)" in page
    assert not re.search(r'<script|<b |(src|href)="https://example', page)
    assert page.count("<details") == page.count("</details>")
    assert "<a>mine</a>" in page


def test_a_summary_may_be_a_table(body, small_run, monkeypatch):
    def summary(_):
        return f"Ways:\n\n{table(['Way', 'Time'], [['a|b', '`1` <i>']])}"

    monkeypatch.setattr(labs()["05_launch_overhead"], "summaries", [summary])
    run = load_run(small_run())
    for page in body(LESSON, run), section_of(run, "05_launch_overhead").summary_html:
        assert "<td>a|b</td>\n<td><code>1</code> &lt;i&gt;</td>" in page


@pytest.mark.parametrize("name", ["01_memcpy.html", "course.css"])
def test_a_users_file_among_the_pages_is_refused_before_any_work(tmp_path, name):
    (tmp_path / "lessons").mkdir()
    (tmp_path / "lessons" / name).write_text("mine")
    with pytest.raises(BadInput, match=f"{name} is not a file that synclab wrote"):
        write_report(load_run(FORMAT_1), tmp_path)
    assert [file.name for file in tmp_path.rglob("*")] == ["lessons", name]


def test_an_installed_package_with_a_users_own_lab_writes_whole_pages(synclab, small_run, tmp_path):
    share = shutil.copytree(paths.PACKAGE, tmp_path / "synclab") / "share"
    listed = re.search(r"DIRECTORY ([\w ]+)", (paths.ROOT / "cmake/Package.cmake").read_text())
    for folder in [*listed[1].split(), "recorded"]:
        shutil.copytree(paths.ROOT / folder, share / folder)
    (share / "labs/40_mine").mkdir()
    (share / "labs/40_mine/README.md").write_bytes(b"\xef\xbb\xbf# My <lab>\r\n\r\nCaf\xe9.\r\n")
    run = small_run(labs=["pytorch"])
    done = synclab("report", run, PYTHONPATH=tmp_path)
    assert done.returncode == 0, done.stderr
    written = (file for file in run.rglob("*") if file.is_file())
    files = {file.relative_to(run).as_posix(): file.read_bytes() for file in written}
    assert list(faults_in_links(files, set())) == []
    assert [name for name, content in files.items() if bytes(share) in content] == []
    assert b">My &lt;lab&gt;</h1>" in files["lessons/40_mine.html"]
    assert b"Not measured in your run." in files["lessons/01_memcpy.html"]
    assert b'href="lessons/pytorch.html"' in files["index.html"]
