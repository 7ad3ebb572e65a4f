"""The stretch of the timeline that a profile's page draws."""

from dataclasses import dataclass

from synclab.profile.analysis.model import Profile, SpanKind

MAX_ON_GPU = 60
MAX_WAITS = 12


@dataclass
class Bar:
    kind: SpanKind
    text: str
    left: float  # This and the width are shares of the stretch.
    width: float
    length_s: float


@dataclass
class Stretch:
    at_s: float
    length_s: float
    lanes: dict[str, list[Bar]]


def stretch(profile: Profile) -> Stretch | None:
    """Chooses a few rounds from the middle of the fullest window."""
    if not profile.timeline:
        return None
    spans = max((window.spans for window in profile.timeline), key=len)
    on_gpu = sorted((s for s in spans if s.is_on_gpu), key=lambda s: s.begin_us)
    waits = sorted((s for s in spans if s.kind == "wait"), key=lambda s: s.begin_us)
    chosen = on_gpu[max(len(on_gpu) // 2 - MAX_ON_GPU // 2, 0) :][:MAX_ON_GPU]
    begin, end = chosen[0].begin_us, max(s.end_us for s in chosen)
    if len(within := [s for s in waits if begin <= s.begin_us <= end]) > MAX_WAITS:
        end = within[MAX_WAITS].begin_us
    elif not within and (near := next((s for s in waits if s.end_us > end), None)):
        # So that the end of a wait is in view.
        shift = near.end_us - (begin + end) / 2
        if shift + end < on_gpu[-1].begin_us:
            begin, end = begin + shift, end + shift
    length = max(end - begin, 1)
    lanes: dict[str, list[Bar]] = {}
    for span in sorted(spans, key=lambda s: (s.is_on_gpu, s.lane)):
        left = max((span.begin_us - begin) / length, 0)
        right = min((span.end_us - begin) / length, 1)
        if right > left:
            bar = Bar(span.kind, span.label, left, right - left, span.length_us / 1e6)
            lanes.setdefault(span.lane, []).append(bar)
    return Stretch(begin / 1e6, length / 1e6, lanes)
