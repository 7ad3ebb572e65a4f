"""`synclab report --slides`."""

import re
import sys

import pytest

from synclab import paths
from synclab.cli.report import report
from synclab.errors import BadInput
from synclab.lessons.document import PREDICT, is_a, predictions_in, prose_of, sections_of
from synclab.lessons.path import lesson_named, lessons

DIAGRAM = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 50" stroke="#123456">
<g transform="translate(10 5)"><rect x="10" y="5" width="40" height="20" fill="#f00"/></g>
<polyline points="0,0 50,0 50,50" marker-end="url(#a)"/>{}</svg>"""


@pytest.fixture
def pptx():
    return pytest.importorskip("pptx")


def words_on(slide):
    return " ".join(shape.text for shape in slide.shapes if shape.has_text_frame)


def pictures_of(deck):
    for slide in deck.slides:
        yield from ((one.image.blob, slide) for one in slide.shapes if hasattr(one, "image"))


@pytest.mark.corpus
def test_each_lesson_gets_a_deck_and_an_edited_one_is_kept(pptx, small_run, capsys):
    run = small_run(labs=["pytorch"], change=lambda file: file["context"].update(gpu_name="<T4>"))
    (run / "slides").mkdir()
    (run / "slides/01_memcpy.pptx").write_bytes(b"PK, with my changes")
    report(run, slides=True)
    assert [file.read_bytes() for file in run.glob("replaced/*")] == [b"PK, with my changes"]
    assert "left out of the slides" not in capsys.readouterr().err
    assert 'href="../slides/01_memcpy.pptx"' in (run / "lessons/01_memcpy.html").read_text()

    decks = {lesson.name: pptx.Presentation(run / lesson.deck) for lesson in lessons()}
    for name, deck in decks.items():
        for shape in (shape for slide in deck.slides for shape in slide.shapes):
            assert 0 <= shape.left <= deck.slide_width - shape.width, name
            assert 0 <= shape.top <= deck.slide_height - shape.height, name
    own = dict(pictures_of(decks["pytorch"]))
    assert "Measured on <T4>" in words_on(own[(run / "figures/pytorch_waits.png").read_bytes()])
    recorded = (paths.ROOT / "docs/figures/01_memcpy_blocking.png").read_bytes()
    assert "Recorded H100. Not measured" in words_on(
        dict(pictures_of(decks["01_memcpy"]))[recorded]
    )

    (predict,) = (one for one in sections_of(lesson_named("01").file) if one.anchor == PREDICT)
    (questions,) = (predictions_in(item) for item in predict.items if is_a(item, "ordered_list"))
    asking = [one for one in decks["01_memcpy"].slides if re.match("Predict", words_on(one))]
    for question, slide in zip(questions, asking, strict=True):
        assert prose_of(question.asked)[0] in words_on(slide)
        assert prose_of(question.answer)[0] not in words_on(slide)
        assert prose_of(question.answer)[0] in slide.notes_slide.notes_text_frame.text


def test_a_diagram_becomes_shapes_in_its_place(pptx, tmp_path):
    from synclab.lessons.shapes import draw_diagram

    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    (tmp_path / "a.svg").write_text(
        DIAGRAM.format('<text x="50" y="40" text-anchor="end">a</text>')
    )
    draw_diagram(tmp_path / "a.svg", shapes, (0, 0, 300_000, 100_000))
    box, first, second, text = shapes
    assert (box.left, box.top, box.width, box.height) == (90_000, 20_000, 80_000, 40_000)
    assert str(box.fill.fore_color.rgb) == "FF0000"
    assert str(box.line.color.rgb) == "123456"
    assert ["tailEnd" in line.element.xml for line in (first, second)] == [False, True]
    assert text.left + text.width == 150_000


@pytest.mark.parametrize(
    "part", ['<path d="M0 0"/>', '<g transform="rotate(9)"/>', '<rect style=""/>', "<"]
)
def test_a_diagram_that_cannot_be_redrawn_is_named_and_left_out(pptx, tmp_path, capsys, part):
    from synclab.lessons.deck import Deck

    (tmp_path / "a.svg").write_text(DIAGRAM.format(part))
    deck = Deck("")
    deck.picture("Why", tmp_path / "a.svg", "What it shows", [], None)
    assert "a.svg is left out of the slides" in capsys.readouterr().err
    assert all(shape.has_text_frame for shape in deck.file.slides[0].shapes)


def test_without_the_package_it_says_what_to_install_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pptx", None)
    with pytest.raises(BadInput, match="pip install python-pptx"):
        report(paths.RECORDED / "h100", tmp_path, slides=True)
    assert list(tmp_path.iterdir()) == []
