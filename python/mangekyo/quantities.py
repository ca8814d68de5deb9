"""Counts, sizes and times as users type them."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

from mangekyo.errors import UsageError

MAX_COUNT = 2**48

_NUMBER = r"(\d{1,30}(?:\.\d{1,30})?(?:e\d{1,2})?|\.\d{1,30})"
_COUNTS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_BYTES = {"b": 1} | {
    f"{prefix}{binary}b": (1024 if binary else 1000) ** power
    for power, prefix in enumerate("kmgt", start=1)
    for binary in ("", "i")
}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}


def _split(value: object) -> tuple[Decimal, str] | None:
    found = re.fullmatch(rf"{_NUMBER}\s*([a-z]*)", str(value).strip().lower().replace("_", ""))
    return (Decimal(found[1]), found[2]) if found else None


def _whole(value: object, units: dict[str, int]) -> int | None:
    number, unit = _split(value) or (Decimal(0), "")
    product = number * units.get(unit, 0)
    return int(product) if product >= 1 and product == int(product) else None


def parse_count(value: object, what: str, most: int = MAX_COUNT) -> int:
    count = _whole(value, _COUNTS)
    if count is None:
        examples = "65536, 64k or 16M" if most >= 2**24 else f"1 to {most:,}"
        raise UsageError(f"{what} takes a whole number above 0 ({examples}), not {str(value)!r}")
    if count > most:
        raise UsageError(f"{what} is at most {most:,}, not {value}")
    return count


def parse_bytes(value: object) -> int | None:
    """The bytes in `512MiB` or `2GB`. None for anything else."""
    count = _whole(value, _BYTES)
    return count if count and count <= MAX_COUNT else None


def parse_shape(value: object, what: str, form: str) -> tuple[int, ...]:
    """The sides in `1920x1080`. `form` tells the user what is expected."""
    sides = [_whole(side, _COUNTS) or 0 for side in re.split("[x\u00d7*]", str(value).lower())]
    if not all(sides) or len(sides) > 3:
        raise UsageError(f"{what} takes {form}, each side above 0, not {str(value)!r}")
    if max(sides) > MAX_COUNT:
        raise UsageError(f"a side of {what} is at most {MAX_COUNT:,}, not {value}")
    return tuple(sides)


def parse_seconds(value: object, what: str, *, allow_zero: bool = False) -> float:
    number, unit = _split(value) or (Decimal(0), "?")
    seconds = float(number) * _SECONDS.get(unit, math.nan)
    if not (0 < seconds < 1e8 or (allow_zero and seconds == 0)):
        raise UsageError(f"{what} takes a time above 0 (3, 3s or 10m), not {str(value)!r}")
    return seconds


def listed(value: object) -> list[str]:
    """The distinct items of a comma list or of a sequence. None gives none."""
    if value is None:
        return []
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    pieces = [piece.strip() for item in items for piece in _text(item).split(",")]
    return list(dict.fromkeys(filter(None, pieces))) or [""]


def _text(item: object) -> str:
    return "x".join(map(str, item)) if isinstance(item, tuple) else str(item)


def bytes_text(count: float) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= size:
            return f"{count / size:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{count:.0f} bytes"


def seconds_text(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
