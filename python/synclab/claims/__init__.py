"""Judges the five threads' claims from a run."""

from synclab.claims.verdicts import Verdict, all_claims, judge, judge_all, tally

__all__ = ["Verdict", "all_claims", "judge", "judge_all", "tally"]
