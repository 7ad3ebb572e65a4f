"""Many faults in a few programs, each of which is compiled once."""

import functools

import pytest
from programs import REPORT_SCENARIOS, SCENARIOS, build_quickly, scenarios_in

from synclab.try_ import verdict

STATUS = {"warning": 0, "fault": 1, "inconclusive": 2}
FAULTY = [scenario for source in REPORT_SCENARIOS for scenario in scenarios_in(source)]


@pytest.fixture(scope="module")
def built(can_compile, tmp_path_factory):
    return functools.cache(lambda source: build_quickly(source, tmp_path_factory.mktemp("built")))


def expect_report(outcome, scenario):
    assert {(one.severity, one.kind) for one in outcome.problems} == scenario.expected
    assert scenario.marked <= {place for one in outcome.problems for place in one.places}
    [(severity, _)] = scenario.expected
    assert verdict.of_gpu_less(outcome).status == STATUS[severity]


@pytest.mark.parametrize("scenario", FAULTY, ids=str)
def test_a_fault_is_reported_with_its_lines_and_its_fix_is_clean(built, scenario):
    outcome, _ = scenario.run(built(scenario.file))
    expect_report(outcome, scenario)
    assert all(problem.heading for problem in outcome.problems)

    outcome, printed = scenario.run(built(scenario.file), "fixed")
    assert outcome.problems == []
    assert printed == "ok\n"


def test_a_timer_across_two_streams_is_told_to_keep_to_one(built):
    [scenario] = (one for one in FAULTY if "timer_starts_in_another" in str(one))
    [problem] = scenario.run(built(scenario.file))[0].problems
    assert "record both in its stream" in problem.fix


@pytest.mark.corpus
@pytest.mark.parametrize("scenario", scenarios_in(SCENARIOS / "time_limit.cu"), ids=str)
def test_at_the_time_limit_only_a_hang_is_a_fault(built, scenario):
    outcome, _ = scenario.run(built(scenario.file), seconds=1)
    expect_report(outcome, scenario)
    assert "--time-limit" in outcome.problems[0].fix
