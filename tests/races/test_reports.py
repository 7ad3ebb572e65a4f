"""Reports, from what the library wrote on a real GPU, and the command's refusals."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from synclab import paths
from synclab.errors import BadInput
from synclab.injection.accept import Accepted, read_accepted
from synclab.races import advice, build, model, screen
from synclab.races.gaps import GAPS
from synclab.races.recording import Process, report_of
from synclab.stacks.frames import Place
from synclab.stacks.symbols import Symbols

RECORDINGS = Path(__file__).with_name("recordings")
LIBRARY = paths.TOOLS / "races/library"


def report_for(name, accepted=None):
    text = (
        (RECORDINGS / f"{name}.json")
        .read_text()
        .replace('"benchmarks/', f'"{paths.ROOT}/benchmarks/')
    )
    process = Process(json.loads(text), Symbols())
    return report_of([process], name, 0, "NVIDIA H200", True, accepted or Accepted())


@pytest.mark.parametrize(
    ("name", "fix", "lesson"),
    [
        ("torch-record-stream", "tensor.record_stream(stream)", "11_stream_order"),
        ("torch-staging-refill", "event.synchronize()", "06_hidden_syncs"),
        ("torch-graph-branches", "branches of one graph", "05_launch_overhead"),
        ("torch-late-checkpoint", "later.wait_stream(earlier)", "11_stream_order"),
        ("cupy-host-function", "later.wait_event(earlier.record())", "11_stream_order"),
    ],
)
def test_a_report_has_the_marked_lines_and_the_frameworks_own_fix(name, fix, lesson):
    report = report_for(name)
    (race,) = report.races
    assert "# RACE" in race.first.source
    assert "# RACE" in race.second.source
    assert (fix in race.fix, race.lesson) == (True, lesson)
    assert f"### {race.heading}\n" in (paths.ROOT / f"labs/{lesson}/README.md").read_text()
    assert [step.site for step in race.order if step.races] == [race.first.site, race.second.site]
    assert report.exit_status == 1


def test_the_hosts_wait_follows_a_race_under_the_runtimes_name():
    (race,) = report_for("torch-late-checkpoint").races
    steps = [(step.stream, step.what, step.races) for step in race.order]
    second = max(index for index, step in enumerate(race.order) if step.races)
    assert steps[second + 1] == ("the host", "cudaDeviceSynchronize", False)


def test_with_its_race_accepted_a_gap_still_keeps_it_from_being_clean():
    line = report_for("cupy-host-function").races[0].first.line
    report = report_for("cupy-host-function", Accepted((("cupy-host-function.py", str(line)),)))
    assert (report.races, len(report.accepted), report.exit_status) == ([], 1, 0)
    assert screen.last_line(report).endswith("besides 1 accepted, but 1 thing could not be seen.")


def test_a_report_is_stored_whole_and_its_text_stays_text(tmp_path):
    report = report_for("torch-record-stream")
    report.command = report.races[0].buffer = "<script>alert(1)</script>"
    model.save(report, tmp_path)
    assert model.load(tmp_path) == report
    page = screen.write_page(report, tmp_path).read_text()
    assert ("<script>" in page, page.count("&lt;script&gt;")) == (False, 3)


def test_the_recorded_example_is_shown_from_any_folder(synclab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = synclab("report", "examples/races")
    assert "record_stream" in shown.stdout
    assert "Races in " in (tmp_path / "races/example/index.html").read_text()
    source = (paths.EXAMPLES / "races/prefetch.py").read_text().splitlines()
    for race in model.load(Path("examples/races")).races:
        for access in (race.first, race.second):
            assert source[access.line - 1].strip() == access.source


def test_a_page_of_the_users_own_is_not_replaced(synclab, tmp_path):
    shutil.copy(paths.EXAMPLES / "races/races.json", tmp_path)
    (tmp_path / "index.html").write_text("mine")
    assert synclab("report", tmp_path).returncode == 2
    assert (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer synclab"),
        (lambda text: text.replace('"synclab races"', '"other"', 1), "not a report"),
        (lambda text: text.replace('"line": ', '"line": 0.5, "was": '), r"first\.line is not"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, change, message):
    (tmp_path / "races.json").write_text(change((paths.EXAMPLES / "races/races.json").read_text()))
    with pytest.raises(BadInput, match=message):
        model.load(tmp_path)


def test_with_no_gpu_the_command_is_not_started(synclab, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = synclab("races", "--out", tmp_path / "out", "--", "touch", tmp_path / "ran")
    assert (done.returncode, list(tmp_path.iterdir())) == (77, [])
    assert "no usable GPU" in done.stderr


def test_a_missing_library_or_an_old_driver_says_what_to_do(tmp_path):
    with pytest.raises(BadInput, match=r"pip install 'synclab\[races\]'"):
        build.find_sanitizer([tmp_path])
    with pytest.raises(BadInput, match=r"supports CUDA 12\.4"):
        build.build([build.Gpu(12040, "90", "")])


def test_each_gap_has_words_and_each_advice_a_passage():
    sources = "".join(file.read_text() for file in LIBRARY.glob("*.cpp"))
    assert [reason for reason in GAPS if f'"{reason}"' not in sources] == ["cut_short"]
    assert set(re.findall(r'(?:not_seen\(|unseen\(call, |gap = )"(\w+)"', sources)) <= set(GAPS)
    passages = re.findall(r'"(\d\d_\w+)", "([^"]+)"', Path(advice.__file__).read_text())
    assert len(passages) == 5
    for lesson, heading in passages:
        assert f"### {heading}\n" in (paths.ROOT / f"labs/{lesson}/README.md").read_text()


def test_each_calls_stream_is_where_the_sanitizers_header_has_it(toolchain):
    header = (toolchain[3].headers / "generated_cuda_meta.h").read_text()
    sizes = {"unsigned int": 4, "unsigned char": 1, "unsigned short": 2}
    rows = re.findall(r'\{"(cu\w+)", (\d+),', (LIBRARY / "calls.cpp").read_text())
    if "cuMemcpyBatchAsync_v2" not in header:  # As in that of CUDA 13.0.
        rows = [row for row in rows if row[0] != "cuMemcpyBatchAsync_v2"]
    assert len(rows) > 25
    for name, wanted in rows:
        end = r"(?:_ptsz)?_params_st \{(.*?)CUstream h?[sS]tream;"
        versions = [""] if f"{name}_v2" in dict(rows) else ["_v2", ""]
        found = (re.search(f"struct {name}{v}{end}", header, re.DOTALL) for v in versions)
        fields = next(filter(None, found))
        offset = 0
        for field in fields[1].split(";"):
            size = sizes.get(field.strip().rpartition(" ")[0], 8) if "*" not in field else 8
            offset = -(-offset // size) * size + size
        assert offset - 8 == int(wanted), name


PLACE = Place("src/train.py:88", "src/train.py", 88, "Trainer.step")


@pytest.mark.parametrize(
    ("line", "is_accepted"),
    [
        ("train.py:88", True),
        ("src\\train.py : step()  # Known.", True),
        ("./src/train.py:Trainer.step", True),
        ("rain.py:88", False),
        ("other/train.py:88", False),
        ("train.py:8", False),
        ("train.py:tep", False),
    ],
)
def test_a_place_is_accepted_by_its_line_or_function(tmp_path, line, is_accepted):
    (tmp_path / "known").write_text(line)
    assert read_accepted(tmp_path / "known").has(PLACE) == is_accepted


def test_a_list_reads_the_same_however_it_was_saved(tmp_path):
    draw = random.Random(32)
    for _ in range(50):
        places = [
            (f"my dir/f{draw.randrange(9)}.cu", draw.choice(["7", "ns::run"])) for _ in range(4)
        ]
        lines = [
            f"{' ' * draw.randrange(3)}{file}:{name}{draw.choice(['', ' # why'])}"
            for file, name in places
        ]
        text = draw.choice(["\n", "\r\n", "\r", "\n\n# Note\n"]).join(lines)
        (tmp_path / "known").write_bytes(text.encode(draw.choice(["utf-8", "utf-8-sig"])))
        assert read_accepted(tmp_path / "known").places == tuple(places)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a.py:1\ntrain.py\n", "known:2: 'train.py' is not"),
        ("a.py:1".encode("utf-16"), "not UTF-8"),
        (b"#" * (2 << 20), "too long"),
    ],
    ids=["no line", "UTF-16", "huge"],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "known").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        read_accepted(tmp_path / "known")
