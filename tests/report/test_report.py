import csv
import html
import json
import os
import random
import re
import shutil
import subprocess
import sys

import pytest

from synclab import lab_05_launch_overhead as lab05
from synclab.catalog.registry import labs
from synclab.paths import RECORDED
from synclab.report import advice
from synclab.report.aims import targets
from synclab.report.run_page import section_of, write_report
from synclab.results.loading import load_run

# Loads the page at a phone's width, and reports what it finds.
PHONE = """<iframe src="index.html" style="width: 360px; height: 740px" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  document.title = JSON.stringify({
    images: all('img').length,
    broken: all('img').filter(image => !image.naturalWidth || image.alt.length < 40).length,
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    dead: all('a').map(link => link.getAttribute('href'))
      .filter(to => to[0] == '#' && !page.getElementById(to.slice(1))),
    adviceTop: page.querySelector('.choices').getBoundingClientRect().top})"></iframe>"""

# A lab that a user has added is in no recorded run.
LABS = [lab for lab in labs().values() if (RECORDED / f"h100/{lab.name}.json").exists()]


@pytest.fixture(scope="module")
def main_job(tmp_path_factory):
    """The README's first command, with no labs built. Gives its reports' folder and its output."""
    folder = tmp_path_factory.mktemp("job")
    command = [sys.executable, "-m", "synclab", "run", "--or-recorded"]
    environment = os.environ | {"SYNCLAB_BIN": str(folder)}
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=900)
    return folder / "runs/recorded", printed


@pytest.fixture
def report(main_job):
    return main_job[0] / "h100"


@pytest.mark.corpus
def test_without_nvcc_the_main_job_draws_the_recorded_runs(main_job):
    reports, printed = main_job
    assert "nvcc" in printed
    for page in (reports / name / "index.html" for name in ("h100", "h200")):
        assert str(page) in printed
        assert "<b>recorded run</b>" in page.read_text()


@pytest.mark.corpus
def test_every_figure_is_drawn_in_both_formats(report):
    for lab in LABS:
        assert len(lab.charts) >= (1 if lab.name == "pytorch" else 2)
        for chart in lab.charts:
            assert (report / f"figures/{chart.name}.png").read_bytes().startswith(b"\x89PNG")
            assert "Recorded run: NVIDIA H100" in (report / f"figures/{chart.name}.svg").read_text()
    assert (report / "traces/01_memcpy_thread_a_as_asked.json").exists()


def test_every_sentence_can_be_computed_from_a_full_run(h100):
    for lab in LABS:
        assert len(section_of(h100, lab.name).summaries) == len(lab.summaries)


@pytest.mark.corpus
def test_the_csv_holds_every_value(report, h100):
    with (report / "results.csv").open() as file:
        rows = list(csv.DictReader(file))
    cases = [case for lab in h100.labs.values() for case in lab.cases.values()]
    assert len(rows) == sum(len(values) for case in cases for values in case.metrics.values())
    (depth,) = (row for row in rows if row["experiment"] == "depth")
    assert float(depth["value"]) == h100.lab("05_launch_overhead").case("depth")["queued"].value


@pytest.mark.corpus
def test_the_page_works_offline_on_a_phone(report, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium")
    shutil.copy(report / "index.html", tmp_path)  # Alone, as it would be mailed.
    (tmp_path / "phone.html").write_text(PHONE)
    flags = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "phone.html").as_uri()]
    dom = subprocess.run([browser, *flags], capture_output=True, text=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert seen.pop("adviceTop") < 500
    images = sum(len(lab.charts) for lab in LABS)
    assert seen == {"images": images, "broken": 0, "fetched": 0, "overflow": 0, "dead": []}


def test_text_from_a_run_stays_text(synclab, small_run):
    name = "=1+1 <script>alert(1)</script> $\\frac{$ [bold] 显卡 \x1b[2J"

    def rename(document):
        document["context"]["gpu_name"] = name
        (depth,) = (row for row in document["benchmarks"] if row["name"] == "depth")
        depth |= {"error_occurred": True, "error_message": name}

    folder = small_run(change=rename)
    assert synclab("report", folder).returncode == 0
    assert "<script>" not in (folder / "index.html").read_text()
    assert "\n'=1+1 <script>" in (folder / "results.csv").read_text()
    printed = synclab("claims", folder, COLUMNS=300).stdout
    assert "[bold] 显卡 ?[2J" in printed


def test_warnings_stand_above_everything_else(small_run):
    folder = small_run(change=lambda document: document["context"].update(gpu_pause_us="2100"))
    (folder / "01_memcpy.failed.txt").write_text("it hung")
    page = write_report(load_run(folder), folder).read_text()
    assert (
        page.index("01_memcpy failed: it hung") < page.index("GPU was shared") < page.index("<h2")
    )
    assert "recorded run" not in page


@pytest.mark.corpus
def test_any_part_of_a_run_can_be_described():
    seeded = random.Random(3)
    run = load_run(RECORDED / "h100")
    whole = {name: dict(lab.cases) for name, lab in run.labs.items()}
    for share in (0.02, 0.3, 0.6, 0.9) * 3:
        for name, lab in run.labs.items():
            lab.cases = {key: case for key, case in whole[name].items() if seeded.random() < share}
            assert all(sheet.alt.startswith(sheet.title) for sheet in section_of(run, name).sheets)
        assert all(choice.use for choice in advice.choices(run))
        assert all(target.limit > 0 for target in targets(run))


@pytest.mark.parametrize(
    ("blocking", "library", "use"),
    [
        ((52, 10), (4, 5), "BlockingSync"),
        ((54, 10), (4, 5), "synclab::Waiter"),
        ((20, 60), (4, 60), "Spin"),
        ((54, 10), None, "Spin"),
    ],
)
def test_the_advice_follows_its_rule(blocking, library, use):
    costs = advice.Cost(3, 100), advice.Cost(*blocking), library and advice.Cost(*library)
    assert advice.Choice(1000, *costs).use == use


def test_lab_05_recovers_a_known_cost(h100):
    lab = h100.lab("05_launch_overhead")
    for way, cost in (("queued", 2), ("graph", 1)):
        for case in lab.find("split", way=way):
            case.metrics["total_us"] = [10_000 + cost * int(case.params["launches"])] * 5
            case.metrics["build_us"] = [4500] * 5
    assert lab05.launch_cost(lab, "queued").value == pytest.approx(2)
    assert lab05.tenth_lost_below_us(lab, "queued") == pytest.approx(18)
    assert lab05.replays_to_repay(lab, 1000) == 5
    lab.case("split", way="graph", launches=1000).metrics["total_us"] = [13_000] * 5
    assert "no faster" in lab05.graph_pays(lab)


def test_a_missed_target_is_shown_as_missed(h100):
    case = h100.lab("09_adaptive_wait").case(
        "waits", length="random", kernel_us=1000, way="adaptive"
    )
    for cpu, met in ((11.9, True), (12.1, False)):
        case.metrics["cpu_pct"] = [cpu] * 5
        found = {(target.case, target.aim): target.met for target in targets(h100)}
        assert found["1 ms, half to twice", "CPU under 12%"] is met
