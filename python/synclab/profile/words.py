"""Figures as a profile's text gives them."""

from synclab.results.estimates import number as number


def seconds(value: float) -> str:
    if value >= 0.9995 or value <= 0:
        return f"{number(max(value, 0))} s"
    return f"{number(1e3 * value)} ms" if value >= 0.0009995 else f"{number(1e6 * value)} µs"


def percent(part: float, whole: float = 1) -> str:
    return f"{100 * part / whole:.0f}%" if whole > 0 else "0%"


def thread_label(name: str, tid: int, pid: int) -> str:
    if not tid:
        return f"ended threads of {name}"
    return f"main thread of {name} ({pid})" if tid == pid else f"thread {name} ({tid})"
