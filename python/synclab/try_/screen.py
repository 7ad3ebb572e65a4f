"""Puts an outcome into words."""

from collections import Counter

from synclab.try_.outcome import Call, Finding, Outcome

MAX_FINDINGS = 20
MAX_WAITS = 8


def finding_lines(number: int, finding: Finding) -> list[str]:
    lines = [f"{place or 'In a library'}: {what}" for place, what in finding.mentions]
    lines += filter(None, [finding.memory, finding.fix])
    if finding.lesson and finding.severity in ("fault", "warning"):
        lines.append(f"Why: synclab lesson {finding.lesson}")
    label = {"warning": "Warning: ", "unsupported": "Unsupported: "}.get(finding.severity, "")
    return [f"{number}. {label}{finding.title}", *(f"   {line}" for line in lines), ""]


def wait_text(call: Call) -> str:
    if not call["why"]:
        return "finds the work done, which serves as a wait"
    return f"waits {call['why']}" + ("" if call["promised"] else " (CUDA does not promise this)")


def wait_lines(outcome: Outcome) -> list[str]:
    waits = Counter(f"{call['place']}: {call['name']} {wait_text(call)}" for call in outcome.waits)
    lines = [f"   {wait}" for wait in waits]
    if len(lines) > MAX_WAITS:
        lines[MAX_WAITS:] = [f"   And {len(lines) - MAX_WAITS} more, in the timeline."]
    return ["Calls that waited:", *lines, ""] if lines else []


def account(outcome: Outcome) -> list[str]:
    lines = wait_lines(outcome)
    for number, finding in enumerate(outcome.findings[:MAX_FINDINGS], 1):
        lines += finding_lines(number, finding)
    if (more := len(outcome.findings) - MAX_FINDINGS) > 0:
        lines += [f"And {more} more, in the timeline's page.", ""]
    return lines
