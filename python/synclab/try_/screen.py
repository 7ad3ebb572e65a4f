"""Puts an outcome into words."""

from collections import Counter

from synclab.try_.outcome import Call, Outcome, Problem

MAX_PROBLEMS = 20
MAX_WAITS = 8


def problem_lines(number: int, problem: Problem) -> list[str]:
    lines = [f"{place or 'In a library'}: {what}" for place, what in problem.mentions]
    lines += filter(None, [problem.memory, problem.fix])
    if problem.lesson:
        lines.append(f'Why: synclab lesson {problem.lesson}, under "{problem.heading}"')
    label = {"warning": "Warning: ", "unsupported": "Unsupported: "}.get(problem.severity, "")
    return [f"{number}. {label}{problem.title}", *(f"   {line}" for line in lines), ""]


def wait_text(call: Call) -> str:
    if not call.why:
        return "finds the work done, which serves as a wait"
    return f"waits {call.why}" + ("" if call.promised else " (CUDA does not promise this)")


def wait_lines(outcome: Outcome) -> list[str]:
    waits = Counter(f"{call.place}: {call.name} {wait_text(call)}" for call in outcome.waits)
    lines = [f"   {wait}" for wait in waits]
    if len(lines) > MAX_WAITS:
        lines[MAX_WAITS:] = [f"   And {len(lines) - MAX_WAITS} more, in the timeline."]
    return ["Calls that waited:", *lines, ""] if lines else []


def account(outcome: Outcome) -> list[str]:
    lines = wait_lines(outcome)
    for number, problem in enumerate(outcome.problems[:MAX_PROBLEMS], 1):
        lines += problem_lines(number, problem)
    if (more := len(outcome.problems) - MAX_PROBLEMS) > 0:
        lines += [f"And {more} more, in the timeline's page.", ""]
    return lines
