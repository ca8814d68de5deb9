"""Lists of host names, as schedulers write them: `gpu[001-500],login1`."""

import itertools
import json
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path

from mangekyo.errors import UsageError

MAX_HOSTS = 1_000_000

Hosts = str | os.PathLike[str] | Iterable[str]

_MAX_BYTES = 64 * 2**20
_ITEM = re.compile(r"(?:\[[^\[\]]*\]|[^\s,;])+")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_RANGE = re.compile(r"\s*([0-9]{1,18})(?:-([0-9]{1,18}))?\s*")
_NAME = re.compile(r"\w[\w.-]{0,252}")


def hosts_in(given: Hosts) -> list[str]:
    """The names in a list, or in a file of lists. Each comes once."""
    if not isinstance(given, str | os.PathLike):
        text = "\n".join(given)
    elif not isinstance(given, str) or os.path.isfile(given) or re.search(r"/|\.txt$", given):  # noqa: PTH113
        text = _read(Path(given))
    else:
        text = given
    names: list[str] = []
    for item in _ITEM.findall(re.sub(r"#.*", "", text)):
        # `kubectl get nodes -o name` writes node/NAME.
        names += _expand(item.strip("\"'").removeprefix("node/"), MAX_HOSTS - len(names))
    if not names:
        raise UsageError(f"the list of expected nodes is empty: {str(given)!r}")
    return list(dict.fromkeys(names))


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path} is over the limit of {_MAX_BYTES >> 20} MiB for a list")
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return content.decode(json.detect_encoding(content), errors="replace")


def _expand(item: str, room: int) -> list[str]:
    pieces = _BRACKETS.split(item)
    if not _NAME.fullmatch("0".join(pieces[::2])):
        raise UsageError(f"{item[:80]!r} is no host name, nor a range such as gpu[001-500]")
    ranges = [[_range(text, item) for text in piece.split(",")] for piece in pieces[1::2]]
    if math.prod(sum(len(numbers) for numbers, _ in each) for each in ranges) > room:
        raise UsageError(f"a list of nodes has at most {MAX_HOSTS:,} names")
    choices = [[piece] for piece in pieces]
    choices[1::2] = [
        [f"{number:0{width}}" for numbers, width in each for number in numbers] for each in ranges
    ]
    return ["".join(parts) for parts in itertools.product(*choices)]


def _range(text: str, item: str) -> tuple[range, int]:
    """The numbers, and the digits that each is padded to."""
    found = _RANGE.fullmatch(text)
    numbers = found and range(int(found[1]), int(found[2] or found[1]) + 1)
    if not found or not numbers:
        raise UsageError(f"{text[:40]!r} in {item[:80]!r} is not a rising range such as 001-500")
    return numbers, len(found[1])


def absent(expected: Iterable[str], reported: Iterable[str]) -> list[str]:
    """A name without a domain matches the same name in any domain."""
    whole = {name.casefold() for name in reported}
    short = {name.partition(".")[0] for name in whole}
    return [
        name
        for name in expected
        if (key := name.casefold()) not in whole
        and key not in short
        and key.partition(".")[0] not in whole
    ]
