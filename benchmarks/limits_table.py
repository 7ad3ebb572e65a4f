"""What the benchmarks print."""

from collections.abc import Sequence


def show(rows: Sequence[tuple[str, float, float]]) -> int:
    """Prints each label, figure and limit. Returns the exit status: 1 if any was missed."""
    width = max(len(label) for label, _, _ in rows)
    for label, measured, limit in rows:
        verdict = "ok" if measured < limit else "MISSED"
        print(f"{label:{width}}{measured:8.1f}  limit {limit:7.1f}  {verdict}")
    return 0 if all(measured < limit for _, measured, limit in rows) else 1
