"""The course's pages in Chromium, opened from disk. It is one test, so that one browser starts."""

import json

from browser import chromium

from synclab import paths
from synclab.lessons.steps import RECORDS
from synclab.report import write_report
from synclab.results.loading import load_run

FAULTS = """({
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  broken: [...document.images].filter(image => !image.naturalWidth || !image.alt).length,
  hasContents: document.querySelector('.contents').open})"""
PLAY_THROUGH = """[...document.querySelectorAll('.stepper')].map(stepper => {
  const next = stepper.querySelector('[data-by="1"]'), seen = [];
  while (next.ariaDisabled != 'true') { next.click(); seen.push(stepper.innerText); }
  return seen.some(text => /undefined|null\\b|NaN/.test(text.split('Step →')[1])) })"""


def text(browser, query):
    return browser.ask(f"document.querySelector({query!r}).innerText")


def focus(browser, query):
    browser.ask(f"document.querySelector({query!r}).focus()")


def until(browser, condition):
    pause = "await new Promise(requestAnimationFrame)"
    browser.ask(f"(async () => {{ while (!({condition})) {pause} }})()")


def every_page_fits_and_is_quiet(browser, folder):
    sources = [next(folder.glob("files/labs/*/minimal.cu.html"))]
    for page in [*folder.glob("*.html"), *folder.glob("threads/*.html"), *sources]:
        browser.open(page, 1280)
        assert browser.ask(FAULTS) == {"overflow": 0, "broken": 0, "hasContents": True}, page.name
        browser.resize(360, 740)
        until(browser, "!document.querySelector('.contents').open")
        browser.ask("document.querySelectorAll('main details').forEach(one => one.open = true)")
        assert not any(browser.ask(PLAY_THROUGH)), page.name
        assert browser.ask(FAULTS) == {"overflow": 0, "broken": 0, "hasContents": False}, page.name
        assert browser.complaints() == [], page.name


def a_prediction_shows_what_was_measured_and_is_kept(browser, folder):
    browser.open(folder / "02_schedule_modes.html")
    focus(browser, ".predictions input")
    browser.press("Enter")
    assert "Your run" not in text(browser, ".predictions")
    browser.press(*"1/2", "Enter")
    assert "Your run: NVIDIA H200" in text(browser, ".predictions")
    browser.open(folder / "02_schedule_modes.html")
    assert browser.ask("document.querySelector('.predictions input').value") == "1/2"


def search_leads_to_the_glossary(browser, folder):
    browser.open(folder / "threads/a.html", 360)
    browser.press(*"/stream")
    until(browser, "document.querySelector('.found b')?.innerText == 'Stream'")
    browser.press("ArrowDown", "Enter")
    browser.wait_for_a_page()
    assert browser.ask("location.href") == f"{(folder / 'glossary.html').as_uri()}#stream"


def code_is_copied(browser, folder):
    browser.open(folder / "01_memcpy.html")
    browser.ask("navigator.clipboard.writeText = async text => { window.copied = text }")
    focus(browser, ".numbered .copy")
    browser.press("Enter")
    assert browser.ask("copied") == (paths.ROOT / "labs/01_memcpy/minimal.cu").read_text()


def the_step_through_stops_in_the_copy(browser, folder):
    steps = json.loads((RECORDS / "labs-01_memcpy-minimal.cu.json").read_text())["steps"]
    browser.open(folder / "01_memcpy.html")
    focus(browser, '[data-by="1"]')
    browser.press(*["Enter"] * [step["waits"] for step in steps].index(True), "ArrowRight")
    assert "cudaMemcpyAsync" in text(browser, ".line.now")
    assert text(browser, ".chip.waits") == "waiting in cudaMemcpyAsync"
    assert text(browser, ".chip.kernel.awaited") == "busy"
    browser.press("Enter")
    assert text(browser, ".chip.ended") == "✓ busy"


def test_an_old_runs_pages_work_from_disk_on_a_phone_and_by_keyboard(tmp_path):
    with chromium(tmp_path / "profile") as browser:
        write_report(load_run(paths.ROOT / "tests/results/format_1"), tmp_path / "a report #1")
        for check in [
            every_page_fits_and_is_quiet,
            a_prediction_shows_what_was_measured_and_is_kept,
            search_leads_to_the_glossary,
            code_is_copied,
            the_step_through_stops_in_the_copy,
        ]:
            check(browser, tmp_path / "a report #1/lessons")
            assert browser.complaints() == []
