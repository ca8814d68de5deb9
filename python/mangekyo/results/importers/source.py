"""From a file to its text, and from text to the XML or JSON that lies somewhere in it."""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import msgspec

from mangekyo.errors import UsageError
from mangekyo.results.reader import MAX_BYTES

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# No tool's line is longer than this.
_LINE = re.compile(r"([^\r\n]{0,2000})[^\r\n]*(?:\r{0,2}\n|\r|\Z)")
_GLANCE = 2**16


class BadFile(UsageError):
    """What is wrong with a file. The caller, which knows the file's name, adds it."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise BadFile(f"it is over the limit of {MAX_BYTES >> 20} MB unpacked")


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            # A pipe has no size until it has been read.
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadFile(error.strerror or str(error)) from error
    check_size(len(data))
    return data


def decode(data: bytes) -> str:
    """The text of UTF-8 or UTF-16, without colour codes. Other encodings lose only accents."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    return unicodedata.normalize("NFC", _COLOUR_CODE.sub("", text))


def is_binary(data: bytes) -> bool:
    """Whether a large file begins as no text does, which spares decoding the rest."""
    start = decode(data[:_GLANCE]) if len(data) > _GLANCE else ""
    return start.count("\ufffd") + start.count("\0") > len(start) / 4


def find_xml(text: str, tag: str) -> Element | None:
    """The first element named `tag`, whatever text is around it."""
    from defusedxml.ElementTree import fromstring

    if "<!ENTITY" in text:
        raise BadFile("it declares XML entities, which no supported tool writes")
    start = re.search(rf"<{tag}(?:\s[^<>]*)?(?<!/)>", text)
    if start is None:
        return None
    close = f"</{tag}>"
    end = text.find(close, start.end())
    if end < 0:
        raise BadFile(f"it is cut off: {close} is missing")
    if text.find(close, end + 1) >= 0:
        raise BadFile(f"it holds more than one <{tag}> document: save each as its own file")
    try:
        return fromstring(text[start.start() : end + len(close)])
    except ParseError as error:
        raise BadFile(f"its XML is damaged: {error} from <{tag}>") from error


def find_json[T](text: str, start: re.Pattern[str], kind: type[T]) -> T:
    """The JSON value that begins where `start` first matches, whatever text is around it."""
    match = start.search(text)
    # The C++ tools print a figure that is not finite as a bare word, which JSON lacks.
    body = re.sub(
        r'(?<=":) *-?(?:nan(?:\(\w+\))?|inf)(?=\s*[,}])',
        "NaN",
        text[match.start() :] if match else text.lstrip(),
    )
    try:
        value: Any = json.JSONDecoder().raw_decode(body)[0]
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadFile(f"a field is not as the tool writes it: {error}") from error
    except ValueError as error:
        raise BadFile(f"its JSON is cut off or damaged: {error}") from error
    except RecursionError:
        raise BadFile("its JSON is nested too deeply") from None


def lines(text: str) -> Iterator[str]:
    """The lines, with single spaces, and without the marks of a quoted message."""
    return (" ".join(line[1].split()).lstrip("> ") for line in _LINE.finditer(text))
