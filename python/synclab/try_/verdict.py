"""The last line of `synclab try`, and its exit status."""

import signal
from dataclasses import dataclass

from synclab.console import counted
from synclab.try_.outcome import Outcome

STOPPED_ON_GPU = "Inconclusive: on the GPU it had not ended at --time-limit."


@dataclass(frozen=True)
class Verdict:
    status: int
    text: str


def ending(status: int) -> str:
    return (
        f"ended by a signal: {signal.strsignal(-status)}"
        if status < 0
        else f"exited with status {status}"
    )


def of_gpu_less(outcome: Outcome) -> Verdict:
    if faults := outcome.having("fault"):
        return Verdict(1, f"Failed: {counted(len(faults), 'fault')}.")
    if outcome.having("unsupported"):
        return Verdict(2, "Unsupported: this program needs a GPU.")
    if outcome.has_kind("slow"):
        return Verdict(
            2, "Inconclusive: it was still advancing, with no fault so far. Raise --time-limit."
        )
    if outcome.having("inconclusive") or not outcome.started:
        return Verdict(
            2, "Inconclusive: the checker could not run, so nothing is known of the order."
        )
    if outcome.status:
        return Verdict(1, f"Failed: the program {ending(outcome.status)}. No race was found.")
    if not outcome.ended:
        return Verdict(
            2, "Inconclusive: the program left without exit(), before its work was checked."
        )
    warnings = outcome.having("warning")
    but = f", with {counted(len(warnings), 'warning')}" if warnings else ""
    return Verdict(0, f"Clean: no race and no misuse{but}.")


def of_gpu_alone(status: int | None, why_unchecked: str) -> Verdict:
    """Judges a run whose order is unknown. A status of None means that it was stopped."""
    unchecked = f"Not checked for order: {why_unchecked}"
    if status is None:
        return Verdict(2, f"{STOPPED_ON_GPU} {unchecked}")
    if status:
        return Verdict(1, f"Failed: on the GPU it {ending(status)}. {unchecked}")
    return Verdict(2, f"It ran on the GPU. {unchecked}")


def of_races(status: int | None, has_races: bool, is_whole: bool, its_words: str) -> Verdict:
    """Judges a run under `synclab races`, which does not look inside a kernel."""
    if has_races:
        return Verdict(1, its_words)
    if status is None:
        return Verdict(2, f"{STOPPED_ON_GPU} No race was found.")
    if status:
        return Verdict(1, f"Failed: on the GPU it {ending(status)}. No race was found.")
    return Verdict(0 if is_whole else 2, f"{its_words} Not checked: faults inside a kernel.")


def of_both(status: int | None, order: Outcome) -> Verdict:
    """Only a race or a misuse overrules the GPU: the model is slower, and lacks some of CUDA."""
    only_model = ("crash",) if status is None else ("crash", "hang")
    if any(problem.kind not in only_model for problem in order.having("fault")):
        return of_gpu_less(order)
    if order.has_kind("slow"):
        return of_gpu_alone(status, "the model was still advancing at --time-limit. Raise it.")
    if stops := order.having("fault", "unsupported"):
        return of_gpu_alone(
            status, f"problem {order.problems.index(stops[0]) + 1} stopped the model."
        )
    if status is None:
        return Verdict(2, f"{STOPPED_ON_GPU} No race was found.")
    if status:
        return Verdict(1, f"Failed: on the GPU it {ending(status)}. No race was found.")
    if order.status and order.ended:
        return of_gpu_alone(status, f"without the GPU it {ending(order.status)}.")
    return of_gpu_less(order)
