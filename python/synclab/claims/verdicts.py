"""Judges the threads' claims from a run. A verdict is a pure function of the run."""

import math
from dataclasses import dataclass, replace
from typing import Any

from synclab.catalog.registry import Claim, labs
from synclab.claims.threads import FAIRNESS
from synclab.errors import CaseFailed, Missing
from synclab.results.conditions import Reading, spoilers
from synclab.results.estimates import Estimate, Finding
from synclab.results.model import LabResult, Run

VERDICTS = ("holds", "fails", "inconclusive", "untested")


def needs_two_gpus(_: LabResult) -> Finding:
    raise Missing(
        "it needs two GPUs, and no lab uses more than one. CUDA's runtime documentation says that "
        "cudaSetDevice may be called from any host thread, to any device, at any time, so one "
        "thread can drive several GPUs"
    )


B10 = Claim(
    "B10",
    "Each GPU needs a host thread of its own",
    "",
    Reading.ORDER,
    "No experiment decides this.",
    "",
    "",
    needs_two_gpus,
)


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    verdict: str
    why: str
    figures: tuple[Estimate, ...] = ()
    needs_more_samples: bool = False  # Its interval spans the threshold.

    @property
    def evidence(self) -> str:
        return "; ".join(map(str, self.figures))

    @property
    def note(self) -> str:
        return FAIRNESS.get(self.claim.id, "")

    def as_json(self) -> dict[str, Any]:
        def figure(estimate: Estimate) -> dict[str, Any]:
            low, high = (end if math.isfinite(end) else None for end in estimate.interval)
            return {
                "label": estimate.label,
                "value": estimate.value,
                "low": low,
                "high": high,
                "unit": estimate.unit.strip().replace("?", "yes/no"),
                "repetitions": len(estimate.values),
                "source": estimate.source,
            }

        return {
            "id": self.claim.id,
            "verdict": self.verdict,
            "evidence": self.evidence,
            "claim": self.claim.text,
            "lab": self.claim.lab or None,
            "rule": self.claim.rule,
            "why": self.why,
            "note": self.note,
            "figures": [figure(estimate) for estimate in self.figures],
        }


def all_claims() -> list[Claim]:
    claims = [B10, *(claim for lab in labs().values() for claim in lab.claims)]
    return sorted(claims, key=lambda claim: (claim.id[0], int(claim.id[1:])))


def judge(claim: Claim, run: Run) -> Verdict:
    """A claim that the run left undecided is judged by its second measurement, if there is one."""
    first = judge_once(claim, run)
    if not first.needs_more_samples or claim.lab not in run.remeasured:
        return first
    second = judge_once(claim, replace(run, labs=run.remeasured))
    if second.verdict == "untested":
        return first
    if second.needs_more_samples:
        return replace(second, why="The interval spans the threshold, also when measured again.")
    return replace(second, why=f"{second.why} This is from a second, longer measurement.")


def judge_once(claim: Claim, run: Run) -> Verdict:
    spoiled = ""
    try:
        result = run.lab(claim.lab) if claim.lab else LabResult("", {}, {})
        if claim.lab:
            spoiled = " ".join(map(str, spoilers(run, result, claim.rests_on)))
        finding = claim.decide(result)
    except Missing as missing:
        if spoiled or isinstance(missing, CaseFailed):
            return Verdict(claim, "inconclusive", spoiled or f"The experiment failed: {missing}")
        return Verdict(claim, "untested", f"Not measured: {missing}.")

    if doubt := spoiled or finding.doubt:
        return Verdict(claim, "inconclusive", doubt, finding.evidence)
    if finding.outcome is None:
        why = "The interval spans the threshold. A run with --thorough narrows it."
        sampled = not all(figure.exact for figure in finding.evidence)
        return Verdict(claim, "inconclusive", why, finding.evidence, needs_more_samples=sampled)
    if finding.outcome:
        return Verdict(claim, "holds", claim.if_holds, finding.evidence)
    return Verdict(claim, "fails", claim.if_fails, finding.evidence)


def judge_all(run: Run) -> list[Verdict]:
    return [judge(claim, run) for claim in all_claims()]


def tally(verdicts: list[Verdict]) -> dict[str, int]:
    return {name: sum(found.verdict == name for found in verdicts) for name in VERDICTS}
