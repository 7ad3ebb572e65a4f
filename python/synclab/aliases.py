"""Keeps the import paths of earlier releases working. New code uses those in docs/python.md."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Where each released module's names are now. "old=module.new" is a name that has changed,
# and with "()" after it, a constant that is now computed.
MOVED = {
    "advice": ["report.advice"],
    "archives": ["results.archives"],
    "charts": ["catalog.charts"],
    "compare": ["report.comparison_page", "HEADLINES=report.comparison_page.headlines()"],
    "comparison": ["report.differences"],
    "conditions": ["results.conditions"],
    "course.grading": ["course.batch"],
    "course.marking": ["course.judge"],
    "course.marks": ["course.verdicts"],
    "doctor": ["run.doctor"],
    "drawing": ["draw.sheets"],
    "estimates": ["results.estimates"],
    "labels": ["draw.labels"],
    "loading": ["results.loading"],
    "measuring": ["run.suite"],
    "pages": ["report.pages", "draw.sheets"],
    "panels": ["draw.panels"],
    "plan": ["run.plan"],
    "runner": ["run.programs"],
    "style": ["catalog.style"],
    "tables": ["report.tables", "files"],
    "targets": [
        "catalog.aims",
        "report.aims",
        "CHECKS=lab_09_adaptive_wait.AIMS",
        "dispatch=lab_09_adaptive_wait.dispatch_aims",
        "jump=lab_09_adaptive_wait.jump_aims",
        "median=lab_09_adaptive_wait.median",
        "steady=lab_09_adaptive_wait.steady_aims",
        "unsteady=lab_09_adaptive_wait.unsteady_aims",
        "waits=lab_09_adaptive_wait.rivals",
    ],
    "terminal": ["console", "claims.listing", "show_page=lessons.show_lesson"],
    "threads": ["claims.threads"],
    "timelines": ["draw.traces"],
    "verdicts": ["claims.verdicts"],
}


def names_at(place: str) -> dict[str, object]:
    old, _, path = place.rpartition("=")
    if old:
        module, _, new = path.rpartition(".")
        value = getattr(import_module(f"synclab.{module}"), new.removesuffix("()"))
        return {old: value() if new.endswith("()") else value}
    names = vars(import_module(f"synclab.{path}"))
    return {name: value for name, value in names.items() if not name.startswith("_")}


class Aliases(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        return ModuleSpec(name, self) if package == "synclab" and old in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        first, *more = places = MOVED[module.__name__.partition(".")[2]]
        if more:
            for place in places:
                vars(module).update(names_at(place))
        else:  # One module under two names, so that setting a variable in it still works.
            sys.modules[module.__name__] = import_module(f"synclab.{first}")


def install() -> None:
    sys.meta_path.append(Aliases())
