"""The files of a report's lessons/ folder: a page for each lesson, and for what they link to."""

import json
from pathlib import Path
from typing import Any

from markupsafe import Markup

from synclab.catalog import labs
from synclab.lessons.document import MEASURED, PREDICT, Node, is_a, plain
from synclab.lessons.links import DOCS, GLOSSARY, IMAGES, Links, can_be_shown, place_of
from synclab.lessons.markup import highlighted
from synclab.lessons.page import Page
from synclab.lessons.path import exercise_number, lessons, parts, text_of, title_of
from synclab.lessons.readings import Readings
from synclab.paths import EXERCISES, ROOT
from synclab.results.conditions import warnings
from synclab.templating import PAGE, TEMPLATES, environment

STATIC = "course.css", "course.js"
SIGNATURES = {".pptx": b"^PK", ".html": PAGE, ".css": rb"^/\* synclab", ".js": rb"^/\* synclab"}


def shelves() -> dict[str, list[tuple[str, Path]]]:
    """The sidebar below the path."""
    reference = [
        ("Glossary", GLOSSARY),
        ("Symptoms and fixes", DOCS / "symptoms.md"),
        ("The exercises", EXERCISES / "README.md"),
        ("How the labs measure", DOCS / "method.md"),
    ]
    threads = [(title_of(file), file) for file in sorted(DOCS.glob("threads/*.md"))]
    return {"Look it up": [one for one in reference if one[1].exists()], "Forum threads": threads}


class Site:
    def __init__(self, readings: Readings, has_slides: bool) -> None:
        self.readings, self.has_slides = readings, has_slides
        self.files: dict[str, bytes] = {}
        self.search: list[list[str]] = []  # Each entry's page, heading, address and text.
        self.templates = environment({"title_of": title_of, "number": exercise_number})
        self.parts: Any = self.templates.get_template("course_parts.html").module
        self.path, self.shelves = parts(), shelves()
        self.titles = {lesson.file: lesson.title for lesson in lessons()}
        self.places = {file: place_of(file) for file in self.titles}
        self.places |= {file: place_of(file) for s in self.shelves.values() for _, file in s}

    def add(self, template: str, links: Links, title: str, **values: object) -> None:
        values = {"lesson": None, "owner": None, "sections": [], "anchor": ""} | values
        page = self.templates.get_template(template).render(
            values, site=self, readings=self.readings, links=links, title=title
        )
        self.files[links.place] = page.encode("utf-8", "replace")

    def add_markdown(self, links: Links) -> None:
        file, title = links.file, title_of(links.file).replace("`", "")
        lesson = next((one for one in lessons() if one.file == file), None)
        page = Page(file, links, self.readings, self.parts)
        lab = lesson.name if lesson and lesson.name in labs() else ""
        before = (one for one in lessons() if lesson and lesson in (one.following, *one.side_trips))
        self.add(
            "course_page.html",
            links,
            title,
            lesson=lesson,
            lab=lab,
            owner=next((one for one in lessons() if file in one.exercises), None),
            previous=next(before, None),
            body=page.body(lab),
            sections=[section for section in page.sections if section.title],
            anchor=page.sections[0].anchor,
        )
        if file.name != "hints.md":
            self.index(page, f"{lesson.key}: {title}" if lesson and lesson.key.isdigit() else title)

    def index(self, page: Page, title: str) -> None:
        """Answers stay out of the search, and so do numbers that need a label."""
        for section in page.sections:
            self.search.append([title, section.title, f"{page.links.place}#{section.anchor}", ""])
            for node in (item for item in section.items if isinstance(item, Node)):
                if is_a(node, "heading"):
                    address = f"{page.links.place}#{node.attrs['id']}"
                    self.search.append([title, plain(node), address, ""])
                elif section.anchor not in (MEASURED, PREDICT):
                    self.search[-1][3] += " ".join(plain(node).split()) + " "

    def add_file(self, links: Links) -> None:
        file, name = links.file, links.file.relative_to(ROOT).as_posix()
        if file.is_dir():
            inner = (one for one in sorted(file.glob("[!.]*")) if one.is_file())
            entries = [(one.name, links.to_file(one)) for one in inner if can_be_shown(one)]
            self.add("course_page.html", links, f"{name}/", body=self.parts.folder(entries))
        elif file.suffix in IMAGES:
            self.files[links.place] = file.read_bytes()
        elif file.suffix == ".md":
            self.add_markdown(links)
        else:
            language = "cmake" if file.name == "CMakeLists.txt" else file.suffix[1:]
            body = Markup(self.parts.listing(highlighted(text_of(file), language)))
            is_recorded = name.startswith("recorded/")
            body = self.parts.recorded_elsewhere(body) if is_recorded else body
            self.add("course_page.html", links, name, body=body)


def site_files(readings: Readings, has_slides: bool = False) -> dict[str, bytes]:
    """By their names in the report's folder."""
    site = Site(readings, has_slides)
    start = Links(ROOT / "README.md", "index.html", readings, list(site.places))
    site.add("course_start.html", start, "The course", labs=labs(), warnings=warnings(readings.run))
    waiting = start.linked
    while waiting:
        file = waiting.pop(0)
        if (place := place_of(file)) not in site.files:
            site.add_file(links := Links(file, place, readings))
            waiting += links.linked
    site.files |= {name: (TEMPLATES / name).read_bytes() for name in STATIC}
    search = f"/* synclab's search index. */\nconst SEARCH = {json.dumps(site.search)};\n"
    site.files["search.js"] = search.encode()
    return {f"lessons/{place}": content for place, content in site.files.items()}
