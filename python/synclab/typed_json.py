"""Reads parsed JSON into dataclasses, and checks each value against its annotation."""

import json
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from synclab.errors import BadInput

T = TypeVar("T")
Reader = Callable[[Any], Any]
LARGEST = 2**63
LARGEST_MIB = 64
MOST_READ = (LARGEST_MIB << 20) + 1  # Enough to tell that a file is too large.
NAMES = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}


class WrongField(ValueError):
    """A value is missing or has the wrong type. `path` leads to it, as in `.sites[3].calls`."""

    path = ""

    def __str__(self) -> str:
        return f"{self.path.lstrip('.')} {self.args[0]}"


def from_json(kind: type[T], value: object) -> T:
    """Keys that `kind` does not have are left out, and a field with a default may be missing."""
    return cast(T, reader_of(cast(Any, kind))(value))


def from_stored(kind: type[T], file: Path, content: bytes, what: str, newest_format: int) -> T:
    """Reads a file of synclab's own, or says why it cannot."""
    if len(content) >= MOST_READ:
        raise BadInput(f"{file}: is larger than the limit of {LARGEST_MIB} MiB")
    try:
        value = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file}: is empty, cut short or not JSON ({error})") from error
    if not isinstance(value, dict) or not isinstance(value.get("format"), int):
        raise BadInput(f"{file}: is not {what} that synclab wrote")
    if value["format"] > newest_format:
        raise BadInput(
            f"{file}: has format {value['format']}, from a newer synclab. Upgrade this one."
        )
    try:
        return from_json(kind, value)
    except WrongField as error:
        raise BadInput(f"{file}: a field is missing or wrong: {error}") from error


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise WrongField(f"is not {what}")


def inside(key: str | int, read: Reader, value: Any) -> Any:
    try:
        return read(value)
    except WrongField as error:
        error.path = (f".{key}" if isinstance(key, str) else f"[{key}]") + error.path
        raise


@cache
def reader_of(kind: Any) -> Reader:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:  # Only X | None.
        read = reader_of(arguments[0])
        return lambda value: None if value is None else read(value)
    if origin is list:
        return list_reader(reader_of(arguments[0]))
    if origin is tuple:  # Only tuple[X, ...], where X may be the type that holds it.
        read_items = list_reader(lambda item: reader_of(arguments[0])(item))
        return lambda value: tuple(read_items(value))
    if origin is dict:
        return dict_reader(int if arguments[0] is int else reader_of(arguments[0]), arguments[1])
    if origin is Literal or kind in NAMES:
        return scalar_reader(kind, arguments)
    return (object_reader if is_dataclass(kind) else tuple_reader)(kind, get_type_hints(kind))


def scalar_reader(kind: Any, choices: tuple[str, ...]) -> Reader:
    types = (int, float) if kind is float else (str,) if choices else (kind,)
    what = NAMES.get(kind) or f"one of {', '.join(choices)}"

    def read(value: Any) -> Any:
        expect(type(value) in types and (not choices or value in choices), what)
        expect(isinstance(value, str) or abs(value) <= LARGEST, "in range")
        return value

    return read


def list_reader(read_item: Reader) -> Reader:
    def read(value: Any) -> Any:
        expect(isinstance(value, list), "a list")
        return [inside(index, read_item, item) for index, item in enumerate(value)]

    return read


def dict_reader(read_key: Reader, kind: Any) -> Reader:
    def read(value: Any) -> Any:
        expect(isinstance(value, dict), "an object")
        return {inside(k, read_key, k): inside(k, reader_of(kind), v) for k, v in value.items()}

    return read


def object_reader(kind: Any, types: dict[str, Any]) -> Reader:
    needed = {f.name for f in fields(kind) if f.default is MISSING and f.default_factory is MISSING}

    def read(value: Any) -> Any:
        expect(isinstance(value, dict), "an object")
        names = [name for name in types if name in needed or name in value]
        return kind(**{n: inside(n, reader_of(types[n]), value.get(n)) for n in names})

    return read


def tuple_reader(kind: Any, types: dict[str, Any]) -> Reader:
    """A NamedTuple is stored as a list."""
    readers, size = [*map(reader_of, types.values())], len(types)
    integers = [int] * size if set(types.values()) == {int} else None

    def read(value: Any) -> Any:
        if isinstance(value, list) and [*map(type, value)] == integers:
            return kind._make(value)  # Nearly all of a recording is such rows.
        expect(isinstance(value, list) and len(value) == size, f"a list of {size}")
        return kind._make(map(inside, range(size), readers, value))

    return read
