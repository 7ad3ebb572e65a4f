"""The record of a program's CUDA calls that a page steps through. The docs' generator makes it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from synclab.lessons.path import text_of
from synclab.paths import ROOT

RECORDS = ROOT / "docs/steps"


def record_file(source: str) -> Path:
    return RECORDS / f"{source.replace('/', '-')}.json"


def digest_of(source: str) -> str:
    return hashlib.sha256(text_of(ROOT / source).encode()).hexdigest()[:16]


def current_record(source: str) -> dict[str, Any] | None:
    """None if there is no record, or if the program has changed since it was made."""
    if not (record_file(source).is_file() and (ROOT / source).is_file()):
        return None
    record: dict[str, Any] = json.loads(text_of(record_file(source)))
    return record if record["digest"] == digest_of(source) else None
