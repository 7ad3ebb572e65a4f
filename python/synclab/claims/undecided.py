"""Which cases must be measured again, so that a run's undecided claims are decided."""

from dataclasses import dataclass, field

from synclab.claims.verdicts import all_claims, judge
from synclab.results.model import Case, LabResult, Run


@dataclass
class Watched(LabResult):
    """A lab's result that notes each case which a claim's rule looks at."""

    seen: set[str] = field(default_factory=set)

    def find(self, experiment: str, /, **params: object) -> list[Case]:
        cases = super().find(experiment, **params)
        self.seen.update(case.name for case in cases)
        return cases

    def case(self, experiment: str, /, **params: object) -> Case:
        case = super().case(experiment, **params)
        self.seen.add(case.name)
        return case


def cases_to_remeasure(run: Run, lab: str) -> list[str]:
    """Those of each claim whose interval spans its threshold, its controls among them."""
    result = run.labs[lab]
    watched = Watched(result.name, result.context, result.cases)
    for claim in all_claims():
        if claim.lab == lab and judge(claim, run).needs_more_samples:
            claim.decide(watched)
    return sorted(watched.seen)
