"""Case and counter names cross from C++ to Python as strings. These tests hold the two together."""

import random
import re
import subprocess
from functools import cache

import pytest

from synclab import paths
from synclab.catalog import labs
from synclab.results import Case, LabResult, Missing, Run, Span, load_run
from synclab.run.programs import command_of

pytestmark = pytest.mark.usefixtures("toy")
RECORDED = load_run(paths.RECORDED / "h100").labs


def recorded_in(folder):
    """The names that the sources give to Trial's set and sample."""
    sources = "".join(file.read_text() for file in folder.glob("*.[ch]pp"))
    return set(re.findall(r'\.(?:set|sample)\(\s*"(\w+)"', sources))


@cache
def listed(lab):
    lines = subprocess.check_output([*command_of(lab), "--list"], text=True, timeout=60)
    # A lab of the user's own need not declare the counters that it does not print.
    more = set()
    if lab not in RECORDED:
        more = recorded_in(paths.ROOT / "labs" / lab) | recorded_in(paths.ROOT / "common")
    rows = (line.split("\t") for line in lines.splitlines())
    return {name: {*counters, *more} for name, *counters in rows}


class Counters(dict):
    def __contains__(self, name):
        if not super().__contains__(name):
            self.unknown.add(f"{self.case} has no {name}")
        return super().__contains__(name)

    def get(self, name, default=None):
        return self[name] if name in self else default  # noqa: SIM401


class Listed(LabResult):
    """Made-up values under every listed name. Whatever else is asked for goes into `unknown`."""

    def __init__(self, lab, listing, unknown):
        super().__init__(lab, {"os_kernel": "microsoft"}, {})
        self.unknown, seeded = unknown, random.Random(1)
        for name, counters in listing.items():
            if name == "conditions":  # It is asked for whatever the machine's description holds.
                continue
            values = {key: [seeded.uniform(1, 2) for _ in range(5)] for key in sorted(counters)}
            metrics, samples = Counters(values), Counters({k: [v] for k, v in values.items()})
            metrics.unknown = samples.unknown = unknown
            metrics.case = samples.case = name
            spans = [Span("stream", "kernel", "kernel", 0, 1, None)]
            self.cases[name] = Case(lab, name, metrics, samples, spans)

    def find(self, experiment, /, **params):
        # A figure may try a combination that is not run, but each part of it must exist.
        for part in [{}, *({key: value} for key, value in params.items())]:
            if not super().find(experiment, **part):
                self.unknown.add(f"no case of {experiment} has {part}")
        return super().find(experiment, **params)

    def case(self, experiment, /, **params):
        if not super().find(experiment, **params):
            self.unknown.add(f"no case of {experiment} has {params}")
        return super().case(experiment, **params)


def unknown_names(lab, change=lambda listing: listing):
    unknown = set()
    run = Run(paths.ROOT, {name: Listed(name, change(listed(name)), unknown) for name in labs()})
    result = run.labs[lab.name]
    uses = [*(chart.make for chart in lab.charts), *(claim.decide for claim in lab.claims)]
    uses += [*lab.summaries, *lab.tips, *(lambda r, f=f: f(r, 1000) for f in lab.costs)]
    uses += [lambda _, aim=aim: list(aim(run)) for aim in lab.aims]
    for use in uses:
        try:
            use(result)
        except Missing:
            pass  # Made-up values may not suffice. A wrong name is noted by now.
        except KeyError as error:
            unknown.add(f"the module does not know {error}")
    cases = result.cases
    return unknown | {c for c, m in lab.headlines if c not in cases or m not in cases[c].metrics}


@pytest.mark.parametrize("lab", labs().values(), ids=labs())
def test_figures_and_claims_ask_only_for_what_the_lab_lists(lab):
    assert unknown_names(lab) == set()


@pytest.mark.parametrize(
    ("old", "new"), [("issue_us", "sent_us"), ("depth", "queue"), ("way:graph", "way:replay")]
)
def test_a_renamed_counter_or_case_is_noticed(old, new):
    def rename(listing):
        return {
            name.replace(old, new): {counter.replace(old, new) for counter in counters}
            for name, counters in listing.items()
        }

    unknown = unknown_names(labs()["05_launch_overhead"], rename)
    assert old.rpartition(":")[2] in " ".join(unknown)


@pytest.mark.parametrize("lab", [name for name in RECORDED if name[0].isdigit()])
def test_a_lab_lists_the_counters_that_its_source_records(lab):
    own, shared = recorded_in(paths.ROOT / "labs" / lab), recorded_in(paths.ROOT / "common")
    assert own <= set().union(*listed(lab).values()) <= own | shared


def test_each_shared_counter_is_listed_by_some_lab():
    every = {name for lab in RECORDED for names in listed(lab).values() for name in names}
    assert recorded_in(paths.ROOT / "common") <= every


@pytest.mark.parametrize("lab", RECORDED)
def test_what_was_recorded_is_still_listed_so_runs_stay_comparable(lab):
    for name, case in RECORDED[lab].cases.items():
        assert set(case.metrics) <= listed(lab)[name], name


def test_google_benchmarks_listing_needs_no_gpu_either():
    command = [*command_of("01_memcpy"), "--benchmark_list_tests", "--benchmark_filter=^threshold"]
    printed = subprocess.check_output(command, env={"CUDA_VISIBLE_DEVICES": ""}, timeout=60)
    assert printed.count(b"threshold/route:") == 2
